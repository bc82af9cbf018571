// Runs in JupyterLab's page, for lab.py: runs cells, finds what a shot shows, and frames it.
window.camera = {
  get panel() {
    return window.jupyterapp?.shell.currentWidget;
  },
  get window() {
    return this.panel.node.querySelector(".jp-WindowedPanel-outer");
  },
  idle() {
    return this.panel?.sessionContext?.session?.kernel?.status === "idle";
  },
  cell(number) {
    return this.panel.content.widgets[number].node;
  },
  async run(number) {
    this.panel.content.activeCellIndex = number;
    await window.jupyterapp.commands.execute("notebook:run-cell");
    return this.cell(number).querySelector("[data-mime-type$='stderr']")?.textContent;
  },
  async settle() {
    for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
  },

  // The whole lines, table rows or paragraphs, from one piece of text to another.
  passage(root, pieces) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const nodes = [];
    let text = "";
    while (walker.nextNode()) {
      nodes.push([walker.currentNode, text.length]);
      text += walker.currentNode.data;
    }
    const start = text.indexOf(pieces[0]);
    const last = text.indexOf(pieces.at(-1), start);
    if (start < 0 || last < 0) throw new Error(`The page does not show ${pieces}.`);
    return [start, last + pieces.at(-1).length - 1].map((place) => {
      const [node, offset] = nodes.findLast(([, offset]) => offset <= place);
      const block = node.parentElement.closest("tr, p, li");
      if (block) return block;
      const line = document.createRange();
      line.setStart(node, node.data.lastIndexOf("\n", place - offset) + 1);
      line.setEnd(node, (node.data + "\n").indexOf("\n", place - offset));
      return line;
    });
  },
  parts({ kind, cell, line, texts, pieces }) {
    const node = this.cell(cell);
    if (kind === "code") return [...node.querySelectorAll(".cm-line")].slice(line, line + texts.length);
    if (kind === "prose") return this.passage(node.querySelector(".jp-RenderedMarkdown"), pieces);
    if (kind === "output") return this.passage(node.querySelector(".jp-OutputArea"), pieces);
    return [node.querySelector(kind === "chart" ? ".jp-OutputArea img" : ".jupyter-widgets")];
  },
  extent(shot) {
    const boxes = this.parts(shot).map((part) => part.getBoundingClientRect());
    return [Math.min(...boxes.map((box) => box.top)), Math.max(...boxes.map((box) => box.bottom))];
  },

  // Makes the notebook's window this large, and gives the height of the shot in it.
  async measure([shot, width, height]) {
    document.documentElement.style.setProperty("--camera-width", `${width}px`);
    document.documentElement.style.setProperty("--camera-height", `${height}px`);
    this.cell(shot.cell).scrollIntoView();
    await this.settle();
    const [top, bottom] = this.extent(shot);
    return bottom - top;
  },
  // Scrolls until the shot's top is this far down the window, and dims the rest.
  async frame([shot, down]) {
    // What follows the next cell would give a prediction away.
    this.panel.content.widgets.forEach(({ node }, number) => {
      node.style.opacity = shot.kind === "prose" && number > shot.cell + 1 ? 0 : 1;
    });
    const view = this.window.getBoundingClientRect();
    for (const _ of [1, 2]) {
      this.window.scrollTop += this.extent(shot)[0] - view.top - down;
      await this.settle();
    }
    const [top, bottom] = this.extent(shot);
    const isText = ["code", "output", "prose"].includes(shot.kind);
    this.overlay("light").cssText = `left: ${view.left + 6}px; width: ${view.width - 12}px; top: ${top - 3}px;
      height: ${bottom - top + 6}px; display: ${isText ? "block" : "none"}`;
    this.overlay("pointer").display = "none";
    return { x: view.left, y: view.top, width: view.width, height: view.height };
  },
  point([x, y]) {
    this.overlay("pointer").cssText = `left: ${x - 13}px; top: ${y - 13}px`;
  },
  overlay(name) {
    const id = `camera-${name}`;
    const made = () => document.body.appendChild(Object.assign(document.createElement("div"), { id }));
    return (document.getElementById(id) ?? made()).style;
  },
};
