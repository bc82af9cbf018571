// Covers what follows a prediction until the reader picks a choice. predictions.css covers only the rest of
// the section, and the answer is often in the next one.
document.addEventListener("DOMContentLoaded", () => {
  const CODE_CELLS_COVERED = 3; // With the text between them, about the six cells that JupyterLab covers.
  const blocks = [...document.querySelectorAll("article section > :not(section)")];

  function blocksAfter(prediction) {
    const later = blocks.slice(blocks.indexOf(prediction) + 1);
    const firstUncovered = later.filter((block) => block.matches(".cell"))[CODE_CELLS_COVERED];
    return firstUncovered ? later.slice(0, later.indexOf(firstUncovered)) : later;
  }

  // A reader who follows a link to a later section has chosen to skip the prediction.
  function isSkipped(prediction) {
    const target = document.getElementById(location.hash.slice(1));
    return target && prediction.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING;
  }

  function cover() {
    const waiting = blocks.filter((block) => block.matches(".predict:not(:has(details[open]))") && !isSkipped(block));
    const covered = new Set(waiting.flatMap(blocksAfter));
    // Screen readers and the browser's own search skip an inert element, and site.css blurs it.
    for (const block of blocks) block.inert = covered.has(block);
  }

  cover();
  document.addEventListener("toggle", cover, true);
  window.addEventListener("hashchange", cover);
});
