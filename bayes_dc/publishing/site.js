// Tables sort, and charts step by the arrow keys. Everything can be read without this.
for (const heading of document.querySelectorAll("thead th")) {
  const table = heading.closest("table");
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => {
    const cell = (row) => row.cells[heading.cellIndex];
    const value = (row) => Number(cell(row).dataset.value ?? -Infinity);
    const text = (row) => (cell(row).querySelector("a") ?? cell(row)).textContent.trim();
    const rows = [...table.tBodies[0].rows];
    const hasValues = rows.some((row) => "value" in cell(row).dataset);
    const before = heading.getAttribute("aria-sort");
    // Figures start with the largest, and names and dates in their usual order.
    const descends = before ? before === "ascending" : hasValues && heading.cellIndex > 0;
    const compare = (a, b) => (hasValues ? value(a) - value(b) || 0 : text(a).localeCompare(text(b), "en", { numeric: true }));
    rows.sort((a, b) => (descends ? compare(b, a) : compare(a, b)));
    table.tBodies[0].append(...rows);
    for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
  });
}
for (const plot of document.querySelectorAll(".plot")) {
  plot.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const slices = [...plot.querySelectorAll(".slice")];
    const at = slices.indexOf(document.activeElement);
    (at < 0 ? slices.at(step > 0 ? 0 : -1) : slices[at + step])?.focus();
    event.preventDefault();
  });
}
