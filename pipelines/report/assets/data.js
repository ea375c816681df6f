// The page's data. An article is its position in the columns of `data.articles`, which are in time order.

async function unpack(encoded) {
  const binary = atob(encoded);
  const bytes = new Uint8Array(binary.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = binary.charCodeAt(place);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** Row `place` of an object of columns. */
function rowOf(columns, place) {
  return Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[place]]));
}

const data = await unpack(byId("data").textContent);
const { articles, subtopics, unlisted, periods } = data;
const whole = periods.at(-1);
const isDated = whole.start !== null;
const allArticles = Array.from(articles.headline.keys());
const earliest = new Set(articles.earliest);

const storyOf = (article) => subtopics.story[articles.subtopic[article]] ?? -1;
const articlesOf = groupBy(allArticles, storyOf);
const unlistedOf = groupBy(unlisted.story.keys(), (cell) => unlisted.story[cell]);
const isCredible = (time) => isDated && time !== null && time >= whole.start && time <= whole.end;

for (const period of periods) {
  period.placeOf = new Map(period.stories.story.map((story, place) => [story, place]));
}

/** A story as the period names and counts it, or as the whole does if the period lacks it. */
function cardOf(story, period) {
  if (period.placeOf.has(story)) return rowOf(period.stories, period.placeOf.get(story));
  return { ...rowOf(whole.stories, whole.placeOf.get(story)), rising_score: null };
}

/** The `[time, count]` of a story's dated articles, listed or not. */
function pointsOf(story) {
  const left = (unlistedOf.get(story) ?? []).map((cell) => [unlisted.time[cell], unlisted.count[cell]]);
  return pointsAt(articlesOf.get(story) ?? []).concat(left);
}

function pointsAt(listed) {
  return listed.map((article) => [articles.published[article], 1]).filter(([time]) => isCredible(time));
}
