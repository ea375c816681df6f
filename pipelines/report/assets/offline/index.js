// The offline page's articles, as columns. An article is a position in them, and so is a story or a sub-topic.
//
// The files of this folder repeat in JavaScript what ldatransforms/results/briefing does, so that one file can brief
// on any dates. A test holds their answers to those of the server. Times here are true seconds since 1970, or NaN,
// and are put on the articles' own clock only on the way out.

const { articles, stories, subtopics, unlisted } = data;
const LISTED = articles.time.length;

// On a page that cannot list everything, each further position stands for `weight` articles of one story and hour.
const joinedColumn = (listed, others) => Float64Array.from([...listed, ...others]);
const timeOf = joinedColumn(articles.time, unlisted.time);
const offsetOf = joinedColumn(articles.offset, unlisted.offset);
const weightOf = joinedColumn(new Array(LISTED).fill(1), unlisted.count);
const everyArticle = Array.from(timeOf.keys());

stories.of = joinedColumn(articles.story, unlisted.story);
subtopics.of = joinedColumn(articles.subtopic, new Array(unlisted.time.length).fill(-1));
for (const level of [stories, subtopics]) {
  level.members = Array.from(level.id, () => []);
  level.of.forEach((cluster, article) => cluster >= 0 && level.members[cluster].push(article));
}

const relatedTo = groupBy(stories.related.owner.keys(), (pair) => stories.related.owner[pair]);
const relatedOf = (story) => (relatedTo.get(story) ?? []).map((pair) => stories.related.other[pair]);
const firstVersionOf = (article) => (articles.first_version[article] >= 0 ? articles.first_version[article] : article);
const versionsOf = groupBy(everyArticle.filter((article) => articles.first_version[article] >= 0), firstVersionOf);
for (const [first, later] of versionsOf) versionsOf.set(first, [first, ...later].sort((a, b) => a - b));

const isListed = (article) => article < LISTED;
const isHidden = (article) => stories.hidden[stories.of[article]] === 1;
const isReprint = (article) => articles.reprint[article] === 1;
const weighed = (some) => sum(some, (article) => weightOf[article]);
const wordsIn = (joined) => (joined ? joined.split("\t") : []);
const clockOf = (article) => (Number.isNaN(timeOf[article]) ? null : timeOf[article] + offsetOf[article]);

const zoneFormat = new Intl.DateTimeFormat("en-US", { timeZone: data.overview.timezone, timeZoneName: "longOffset" });

/** What the articles' clock read at a time. */
function onClock(time) {
  if (time === null || Number.isNaN(time)) return null;
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:([+-])(\d+):(\d+)(?::(\d+))?)?/.exec(zoneFormat.format(time * 1000));
  return time + (sign === "-" ? -1 : 1) * (hours * HOUR + minutes * 60 + Number(seconds));
}

/** The time at which the clock read `clock`. Where the clocks change, the earlier offset holds, as in Python. */
function fromClock(clock) {
  const [before, after] = [-DAY, DAY].map((shift) => clock - (onClock(clock + shift) - (clock + shift)));
  return onClock(before) !== clock && onClock(after) === clock ? after : before;
}

/** The items sorted by the numbers that `keysOf` gives, the first deciding. NaN comes last, and ties keep their order. */
function sortedBy(items, keysOf) {
  const keys = new Map(items.map((item) => [item, keysOf(item).map((key) => (Number.isNaN(key) ? Infinity : key))]));
  return items.toSorted((a, b) => {
    const [left, right] = [keys.get(a), keys.get(b)];
    const at = left.findIndex((key, index) => key !== right[index]);
    return at < 0 ? 0 : left[at] - right[at];
  });
}

/** The least of the values that are not NaN, or NaN. */
function least(items, valueOf) {
  let found = NaN;
  for (const item of items) if (!(valueOf(item) >= found) && !Number.isNaN(valueOf(item))) found = valueOf(item);
  return found;
}

const greatest = (items, valueOf) => -least(items, (item) => -valueOf(item));

/** Rounding as NumPy's, with halves going to the even neighbour. */
function rounded(value, digits) {
  const scaled = value * 10 ** digits;
  return (scaled % 1 === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled)) / 10 ** digits;
}

/** `compute`, worked out once for each value of its one argument. */
function remembering(compute) {
  const answers = new Map();
  return (key) => (answers.has(key) || answers.set(key, compute(key)), answers.get(key));
}

/** A period, as in window.py. */
class Period {
  constructor({ since, as_of, start, end }) {
    Object.assign(this, { since, as_of, start, end, length: since === null ? null : Math.max(end - since + 1, 1) });
  }

  last(seconds) {
    return new Period({ ...this, since: this.end - seconds + 1 });
  }

  knows(time) {
    return this.as_of === null || time <= this.as_of;
  }

  holds(time) {
    return this.since === null ? this.knows(time) : time >= this.since && time <= this.end;
  }

  credible(time) {
    return this.start !== null && time >= Math.min(this.start, this.since ?? Infinity) && time <= this.end ? time : NaN;
  }
}
