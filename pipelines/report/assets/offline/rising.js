// Which stories take a larger share of the news than they did, as in rising.py. `data.rules` has its thresholds.

/** `{since, unknown, stories}`, where `stories` maps each rising story to its score, articles and expected number. */
function findRising(period, counted) {
  if (period.start === null) return { since: null, unknown: "no_dates", stories: new Map() };
  const clustered = counted.filter((article) => stories.of[article] >= 0);
  if (period.since !== null) return compareWithPast(period, clustered);
  for (const length of [DAY, 7 * DAY, 30 * DAY]) {
    const rising = compareWithPast(period.last(length), clustered);
    if (rising.unknown === null && rising.volume >= data.rules.ENOUGH_TO_COMPARE) return rising;
  }
  return compareWithPast(period.last(DAY), clustered);
}

function compareWithPast(period, clustered) {
  const { rules } = data;
  const inside = clustered.filter((article) => period.holds(timeOf[article]));
  const rising = { since: period.since, unknown: null, stories: new Map(), volume: weighed(inside) };
  if (!inside.length) return rising;
  const periodsAgo = (article) => Math.ceil((period.since - period.credible(timeOf[article])) / period.length);
  const past = clustered.filter((article) => periodsAgo(article) >= 1 && periodsAgo(article) <= rules.PAST_PERIODS);
  if (period.since - period.start < rules.MIN_PAST_COVERED * period.length || weighed(past) < rules.MIN_PAST_ARTICLES) {
    return { ...rising, unknown: "too_little_history" };
  }
  const volumeWithin = remembering((age) => weighed(past.filter((article) => periodsAgo(article) <= age)));
  const pastOf = groupBy(past, (article) => stories.of[article]);
  for (const [story, members] of groupBy(inside, (article) => stories.of[article])) {
    const count = weighed(members);
    if (count < rules.MIN_ARTICLES || weighed(members.filter((article) => !isReprint(article))) < rules.MIN_ORIGINALS) continue;
    const earlier = pastOf.get(story) ?? [];
    const volumeBefore = volumeWithin(earlier.length ? greatest(earlier, periodsAgo) : rules.PAST_PERIODS);
    const lastShare = weighed(earlier.filter((article) => periodsAgo(article) === 1)) / Math.max(volumeWithin(1), 1);
    const expected = rising.volume * Math.max(weighed(earlier) / volumeBefore, lastShare);
    const score = surprise(count, weighed(earlier), rising.volume / (rising.volume + volumeBefore));
    if (count >= rules.MIN_GROWTH * expected && score >= rules.MIN_SCORE) rising.stories.set(story, { score, count, expected });
  }
  return rising;
}

function surprise(now, before, share) {
  const [total, high, low] = [now + before, now - 0.5, before + 0.5];
  const statistic = 2 * (high * Math.log(high / (total * share)) + low * Math.log(low / (total * (1 - share))));
  return high > total * share ? Math.sqrt(Math.abs(statistic)) : 0;
}
