// The weights of the site's search. They are Sphinx's own, but for `score`.
var Scorer = {
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,

  // These pages name every operation, and would hide the page that explains the one asked for.
  score: ([page, title, anchor, description, score]) =>
    /(commands|xarray|architecture|performance|CHANGELOG)$/.test(page) ? score - 10 : score,
};
