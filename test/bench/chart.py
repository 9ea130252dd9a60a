"""Draws ratio against whole-process speed, as SVG."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from records import Record

WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 60, 110, 50, 50
LABEL_WIDTH, LABEL_HEIGHT = 60, 16
SPEED = "compress_gb_per_s"
OURS, THEIRS, GRID, INK = "#1a7f37", "#6e7781", "#e3e6ea", "#24292f"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float
    end: float

    def place(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = INK) -> str:
    style = f'text-anchor="{anchor}" fill="{colour}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def line(points: list[tuple[float, float]], colour: str) -> str:
    corners = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f'<polyline points="{corners}" fill="none" stroke="{colour}"/>'


def grid(across: Axis, up: Axis) -> Iterator[str]:
    for power in range(math.ceil(across.low), math.floor(across.high) + 1):
        x = across.place(power)
        yield line([(x, up.start), (x, up.end)], GRID)
        yield text(x, up.start + 18, f"{2.0**power:.2g}" if power < 0 else str(2**power))
    step = 0.1 * math.ceil(up.high - up.low)
    for count in range(math.ceil(up.low / step), math.floor(up.high / step) + 1):
        y = up.place(count * step)
        yield line([(across.start, y), (across.end, y)], GRID)
        yield text(across.start - 8, y + 4, f"{count * step:.1f}", "end")
    yield text((across.start + across.end) / 2, HEIGHT - 10, "GB/s, whole process, to tmpfs")
    yield text(across.start - 8, up.end - 10, "Ratio", "end")


def family(record: Record) -> str:
    """The subject without its level."""
    return " ".join(word for word in record.subject.split() if not word.startswith("-"))


def marks(records: list[Record], across: Axis, up: Axis) -> Iterator[str]:
    def point(record: Record) -> tuple[float, float]:
        return across.place(math.log2(record.values[SPEED])), up.place(record.values["ratio"])

    def is_crowded(x: float, y: float) -> bool:
        others = map(point, records)
        return any(0 < u - x < LABEL_WIDTH and abs(v - y) < LABEL_HEIGHT for u, v in others)

    for name in dict.fromkeys(map(family, records)):
        members = [record for record in records if family(record) == name]
        colour = OURS if name.startswith("gcz") else THEIRS
        yield line([point(member) for member in members], colour)
        for member in members:
            x, y = point(member)
            yield f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{colour}"/>'
            label = member.subject.replace("gcz auto", "gcz").removesuffix(", auto")
            if member not in (members[0], members[-1]):  # the line leads to the full name
                label = " ".join(re.findall(r"-\d+", label))
            if is_crowded(x, y):
                yield text(x - 7, y + 12, label, "end", colour)
            else:
                yield text(x + 7, y - 5, label, "start", colour)


def svg(everything: list[Record]) -> str:
    """Of the largest input that every tool compressed to a file, or nothing if there is none."""
    section = "part" if any(each.section == "part" for each in everything) else "process"
    timed = [each for each in everything if each.section == section and SPEED in each.values]
    if not timed:
        return ""
    largest = max(timed, key=lambda record: record.values["plain_bytes"])
    records = [record for record in timed if record.input == largest.input]
    speeds = [math.log2(record.values[SPEED]) for record in records]
    ratios = [record.values["ratio"] for record in records]
    across = Axis(min(speeds) - 0.3, max(speeds) + 0.3, LEFT, WIDTH - RIGHT)
    up = Axis(min(ratios) * 0.97, max(ratios) * 1.03, HEIGHT - BOTTOM, TOP)
    title = f"Compressing {largest.input}, {largest.values['plain_bytes'] / 1e9:.1f} GB"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
            ' font-family="sans-serif" font-size="12">',
            f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
            text(WIDTH / 2, 24, f"{title}: higher is smaller, and to the right is faster"),
            *grid(across, up),
            *marks(records, across, up),
            "</svg>\n",
        ]
    )
