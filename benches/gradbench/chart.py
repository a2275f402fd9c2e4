"""Draws the GradBench table of a Markdown page as a bar for each eval.

python3 benches/gradbench/chart.py < docs/performance.md > docs/gradbench.svg
"""

import sys
from itertools import dropwhile, takewhile
from statistics import geometric_mean

WIDTH, LEFT, TOP, ROW = 640, 80, 36, 22


def ratios(lines: list[str]) -> dict[str, float]:
    """The geometric mean of each eval's ratios to the fastest peer."""
    start = dropwhile(lambda line: not line.startswith("| eval |"), lines)
    table = takewhile(lambda line: line.startswith("|"), start)
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table)
    column = header.index("ratio")
    return {
        name: geometric_mean(float(row[column]) for row in rows if row[0] == name)
        for name, *_ in rows
    }


def chart(means: dict[str, float]) -> str:
    unit = (WIDTH - LEFT - 50) / max(means.values())
    bottom = TOP + ROW * len(means)
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 24}"'
            ' font-family="sans-serif" font-size="13">'
        ),
        '<rect width="100%" height="100%" fill="white"/>',
        (
            f'<text x="{LEFT}" y="20">GradBench, one thread: times faster than the fastest peer'
            f" (geometric mean {geometric_mean(means.values()):.1f})</text>"
        ),
    ]
    for row, (name, mean) in enumerate(sorted(means.items(), key=lambda item: -item[1])):
        top, length = TOP + ROW * row, unit * mean
        parts += [
            f'<text x="{LEFT - 8}" y="{top + 13}" text-anchor="end">{name}</text>',
            f'<rect x="{LEFT}" y="{top}" width="{length:.0f}" height="16" fill="#4878b0"/>',
            f'<text x="{LEFT + length + 6:.0f}" y="{top + 13}">{mean:.1f}</text>',
        ]
    parts += [
        f'<path d="M{LEFT + unit:.0f} {TOP - 4}V{bottom}" stroke="black" stroke-dasharray="3"/>',
        f'<text x="{LEFT + unit:.0f}" y="{bottom + 14}" text-anchor="middle">the peer</text>',
        "</svg>",
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    print(chart(ratios(sys.stdin.read().splitlines())))
