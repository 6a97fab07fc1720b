"""The README's chart, from the first table of docs/performance.md."""

import html

WIDTH, LEFT, ROW, LONGEST = 640, 100, 26, 470


def headline_chart(performance: str) -> str:
    rows = [
        [cell.strip() for cell in line.split("|")[2:-2]]
        for line in performance.splitlines()
        if line.startswith("| ")
    ]
    rates = {name: int(cell.replace(",", "")) for name, cell in zip(rows[0], rows[2], strict=True)}
    title = "Images a second on two cores: the ImageNet training recipe, from JPEG files"
    parts = [f'<text x="0" y="16">{title}</text>']
    for index, (name, rate) in enumerate(sorted(rates.items(), key=lambda item: -item[1])):
        top, length = 30 + index * ROW, round(LONGEST * rate / max(rates.values()))
        colour = "#1f77d0" if name == "Headrace" else "#9aa4ae"
        parts += [
            f'<text x="{LEFT - 8}" y="{top + 14}" text-anchor="end">{html.escape(name)}</text>',
            f'<rect x="{LEFT}" y="{top}" width="{length}" height="18" fill="{colour}"/>',
            f'<text x="{LEFT + length + 6}" y="{top + 14}">{rate:,}</text>',
        ]
    size = f'width="{WIDTH}" height="{30 + len(rates) * ROW}"'
    style = 'font-family="sans-serif" font-size="13" fill="#777"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>\n"]
    )
