// Searches PAGES, which website/search.py writes. Sphinx's language_data.js gives Stemmer and stopwords.
(() => {
  const WORD = /[\p{L}\p{N}]+(?:[@^][\p{L}\p{N}]+)*/gu; // "pass@k" and "pass^k" are one word each.
  const WEIGHTS = { title: 6, heading: 2, bold: 3, lesson: 1, wordInTitle: 1.5, wholeQuery: 3 };
  const stemmer = new Stemmer();
  const stems = new Map();

  function stem(word) {
    if (!stems.has(word)) stems.set(word, stemmer.stemWord(word.toLowerCase()));
    return stems.get(word);
  }

  const wordsOf = (text) =>
    [...text.matchAll(WORD)].map(({ 0: word, index }) => ({ stem: stem(word), start: index, end: index + word.length }));

  // A term is a list of words that must stand together, so "few-shot" also finds "few shot".
  function find(term, text) {
    const words = wordsOf(text);
    return words.flatMap(({ start }, at) =>
      term.every((word, step) => words[at + step]?.stem === word.stem)
        ? [{ start, end: words[at + term.length - 1].end }]
        : [],
    );
  }

  const titleOf = (page) => page.sections[0]?.heading ?? "";

  function sectionScore(section, term) {
    const inHeading = find(term, section.heading).length > 0;
    const inBold = section.bold.some((bold) => find(term, bold).length > 0);
    return { uses: find(term, section.text).length, emphasis: WEIGHTS.heading * inHeading + WEIGHTS.bold * inBold };
  }

  // A page ranks high if it names the term in its title or a heading, explains it, or uses it often.
  function pageScore(page, term) {
    const scores = page.sections.map((section) => sectionScore(section, term));
    const uses = scores.reduce((sum, { uses }) => sum + uses, 0);
    const emphasis = Math.max(0, ...scores.map(({ emphasis }) => emphasis));
    const inTitle = find(term, titleOf(page)).length > 0;
    return Math.log2(1 + uses) + emphasis + WEIGHTS.title * inTitle;
  }

  function search(query) {
    const parts = query.split(/\s+/);
    const telling = parts.filter((part) => !stopwords.has(part.toLowerCase()));
    const terms = (telling.length ? telling : parts).map(wordsOf).filter((term) => term.length);
    if (!terms.length) return [];
    const wholeQuery = wordsOf(query);
    const mainWords = wholeQuery.filter((word) => !stopwords.has(word.stem));
    const results = PAGES.flatMap((page) => {
      const scores = terms.map((term) => pageScore(page, term));
      if (scores.includes(0)) return [];
      const together = pageScore(page, wholeQuery);
      // Of the pages that mention "LLM-as-a-judge", the one called "Judges" is the most likely to be about it.
      const hasWordInTitle = mainWords.some((word) => find([word], titleOf(page)).length > 0);
      const bonus = WEIGHTS.lesson * page.isLesson + WEIGHTS.wordInTitle * hasWordInTitle;
      const score = Math.min(...scores) + WEIGHTS.wholeQuery * (together + bonus);
      return [{ page, score, term: together ? wholeQuery : terms[0] }];
    });
    return results.sort((first, second) => second.score - first.score);
  }

  function bestSection({ page, term }) {
    const scores = page.sections
      .map((section) => sectionScore(section, term))
      .map(({ uses, emphasis }) => Math.log2(1 + uses) + emphasis);
    return page.sections[scores.indexOf(Math.max(...scores))];
  }

  function element(name, properties, ...children) {
    const made = Object.assign(document.createElement(name), properties);
    made.append(...children);
    return made;
  }

  function excerpt(text, term) {
    const [{ start, end } = { start: 0, end: 0 }] = find(term, text);
    const before = start > 80 ? text.slice(start - 80, start).replace(/^\S*/, "…") : text.slice(0, start);
    const after = text.length > end + 140 ? text.slice(end, end + 140).replace(/\S*$/, "…") : text.slice(end);
    return element("p", {}, before, element("mark", {}, text.slice(start, end)), after);
  }

  function listItem(result) {
    const { address, kind, sections } = result.page;
    const section = bestSection(result);
    const isTop = section === sections[0];
    const title = [sections[0].heading, kind, isTop ? "" : section.heading].filter(Boolean).join(" › ");
    const link = element("a", { href: isTop ? address : `${address}#${section.id}` }, title);
    return element("li", {}, link, excerpt(section.text, result.term));
  }

  const query = new URLSearchParams(location.search).get("q")?.trim();
  if (query) {
    const results = search(query);
    const found = ["No page has", "1 page has"][results.length] ?? `${results.length} pages have`;
    document.querySelector(".search-form input").value = query;
    document.querySelector("#search-status").textContent = `${found} “${query}”.`;
    document.querySelector("#search-results").append(...results.map(listItem));
  }
})();
