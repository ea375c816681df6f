"""`python -m pipelines` is `newstopics`."""

from pipelines.cli.main import command

if __name__ == "__main__":
    command()
