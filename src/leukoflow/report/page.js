const PRINT_WIDTH = 680;
const figures = [...document.querySelectorAll("figure")];
const chartOf = (figure) => figure.querySelector(".chart");

function draw(figure) {
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  const axis = { automargin: true, gridcolor: "#e6eaef", zeroline: false, title: { standoff: 8 } };
  const template = {
    layout: { font: { family: "system-ui, sans-serif", size: 12 }, margin: { t: 10, r: 10, b: 30, l: 30 }, hovermode: "closest", xaxis: axis, yaxis: axis },
  };
  Plotly.newPlot(chartOf(figure), data, { template, ...layout }, { displayModeBar: false, responsive: true });
  figure.querySelector("button").onclick = () => Plotly.downloadImage(chartOf(figure), { format: "svg", filename: "chart", width: null, height: null });
}

// One chart a turn, so that a long report can be read while the rest is drawn.
const waiting = [...figures];
(function drawNext() {
  if (waiting.length) {
    draw(waiting.shift());
    setTimeout(drawNext);
  } else {
    document.body.dataset.drawn = "yes";
  }
})();

addEventListener("beforeprint", () => {
  waiting.splice(0).forEach(draw);
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  figures.forEach((figure) => Plotly.relayout(chartOf(figure), { width: PRINT_WIDTH / (figure.classList.contains("narrow") ? 2 : 1) }));
});
addEventListener("afterprint", () => figures.forEach((figure) => Plotly.relayout(chartOf(figure), { width: null })));

document.querySelectorAll("th").forEach((header) => {
  header.onclick = () => {
    const body = header.closest("table").tBodies[0];
    const direction = (header.dataset.direction = header.dataset.direction === "1" ? -1 : 1);
    const text = (row) => row.cells[header.cellIndex].textContent;
    const number = (row) => parseFloat(text(row).replaceAll(",", "")) || 0;
    const compare = header.classList.contains("n") ? (a, b) => number(a) - number(b) : (a, b) => text(a).localeCompare(text(b));
    body.append(...[...body.rows].sort((a, b) => direction * compare(a, b)));
  };
});
