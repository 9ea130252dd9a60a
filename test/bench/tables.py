"""Turns records into the Markdown tables of docs/benchmarks.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import geometric_mean

from records import AT_MOST, FIRST_PART, SAMPLED, Record, Results

Columns = dict[str, str]  # the key of a value, and its heading
ByInput = dict[str, Record]


@dataclass(frozen=True)
class Layout:
    title: str
    columns: Columns
    has_means: bool = True


ONE_CORE = {
    "ratio": "Ratio",
    "kernel_encode_gb_per_s": "Encode",
    "kernel_decode_gb_per_s": "Decode",
}
IN_MEMORY = {
    **ONE_CORE,
    "unchecked_encode_gb_per_s": "Encode, no checksum",
    "unchecked_decode_gb_per_s": "Decode, no checksum",
    "host_encode_gb_per_s": "Host to host, encode",
    "host_decode_gb_per_s": "Host to host, decode",
}
PEAKS = {"compress_peak_mib": "Peak MiB, compress", "decompress_peak_mib": "Peak MiB, decompress"}
PROCESS = {
    "ratio": "Ratio",
    "compress_gb_per_s": "Compress to tmpfs",
    "compress-null_gb_per_s": "Compress to /dev/null",
    "decompress_gb_per_s": "Decompress to tmpfs",
    "decompress-null_gb_per_s": "Decompress to /dev/null",
    "test_gb_per_s": "Test",
    "compress_cpu_seconds": "CPU seconds, compress",
    "compress-null_cpu_seconds": "CPU seconds, to /dev/null",
    "compress-null_peak_mib": "Peak MiB, to /dev/null",
    **PEAKS,
}
TIMES = {"compress_ms": "Compress", "decompress_ms": "Decompress"}
RATIOS = {
    "ratio": "Ratio",
    "share_of_best_flags": "Share of the best that flags get",
    "share_behind_header": "Least share behind a header of 1, 44 or 131 bytes",
}
AWKWARD = {
    "kernel_encode_gb_per_s": "Encode",
    "kernel_decode_gb_per_s": "Decode",
    "encode_over_mix": "Encode, over the mix's",
    "decode_over_mix": "Decode, over the mix's",
}
LAYOUTS = {
    "ratios": Layout("Ratios, on the files of up to 64 MiB", RATIOS),
    "kernels": Layout("GPU: kernel speed, and from host memory to host memory (GB/s)", IN_MEMORY),
    "cpu": Layout("CPU: one core, and from host memory to host memory on all (GB/s)", IN_MEMORY),
    "numbers": Layout("Arrays of numbers: ratio, and one core (GB/s)", ONE_CORE),
    "words": Layout("Counting keywords (GB/s)", {"count_gb_per_s": "Kernel, or one core"}),
    "process": Layout("Whole process (GB/s)", PROCESS),
    "part": Layout("Whole process, on the first part of each large input (GB/s)", PROCESS),
    "sizes": Layout("Whole process to tmpfs, by size and device (ms)", TIMES, has_means=False),
    "files": Layout("Small files, many files and a range (ms)", TIMES, has_means=False),
    "memory": Layout("Peak resident memory on a stream through pipes", PEAKS, has_means=False),
    "awkward": Layout("Awkward input: kernels, or one core (GB/s)", AWKWARD, has_means=False),
}
LEGEND = {
    SAMPLED: f"{SAMPLED} marks a ratio that comes from evenly spread blocks of the file.",
    FIRST_PART: f"{FIRST_PART} marks a speed that was measured on only the first part of the file.",
    AT_MOST: f"{AT_MOST} marks a peak that is hidden by that of the benchmark's own process.",
}


def number(value: float | None) -> str:
    if value is None:
        return ""
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 10 else f"{value:.2f}" if value >= 1 else f"{value:.3f}"


def mean(values: list[float | None]) -> float | None:
    """None unless every input has a value: a mean of some would not compare with the others."""
    present = [value for value in values if value]
    return geometric_mean(present) if present and len(present) == len(values) else None


def table(caption: str, labels: list[str], columns: Columns, rows: list[list[str]]) -> str:
    """Leaves out the columns that are empty."""
    alignment = ["---"] * len(labels) + ["---:"] * len(columns)
    lines = [[*labels, *columns.values()], alignment, *rows]
    kept = [index for index in range(len(alignment)) if any(row[index] for row in rows)]
    escaped = ([line[index].replace("|", r"\|") for index in kept] for line in lines)
    return caption + "\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def mark(key: str, records: list[Record]) -> str:
    return max((record.marks.get(key, "") for record in records), default="")


def cells(records: list[Record], columns: Columns) -> list[str]:
    means = {key: mean([record.values.get(key) for record in records]) for key in columns}
    return [mark(key, records) + number(value) if value else "" for key, value in means.items()]


def worst_ratio_cell(ours: ByInput, theirs: ByInput) -> str:
    names = [name for name in ours if name in theirs]
    records = [side[name] for side in (ours, theirs) for name in names]
    if len(names) < 2 or any("ratio" not in record.values for record in records):
        return ""
    least = min(ours[name].values["ratio"] / theirs[name].values["ratio"] for name in names)
    return f"{mark('ratio', records)}{least:.3f} ×"


def quotient_cells(ours: ByInput, theirs: ByInput, columns: Columns) -> Iterator[str]:
    shared = [name for name in ours if name in theirs]
    for key in columns:
        top = mean([ours[name].values.get(key) for name in shared])
        bottom = mean([theirs[name].values.get(key) for name in shared])
        sign = mark(key, [side[name] for side in (ours, theirs) for name in shared])
        yield f"{sign}{top / bottom:.3f} ×" if top and bottom and sign != AT_MOST else ""


def quotient_rows(subjects: dict[str, ByInput], columns: Columns) -> list[list[str]]:
    return [
        [subject, rival, *quotient_cells(ours, theirs, columns), worst_ratio_cell(ours, theirs)]
        for subject, ours in subjects.items()
        for rival in dict.fromkeys(next(iter(ours.values())).rivals)
        if (theirs := subjects.get(rival))
    ]


def section_blocks(layout: Layout, records: list[Record]) -> Iterator[str]:
    columns = layout.columns
    inputs = list(dict.fromkeys(record.input for record in records))
    subjects: dict[str, ByInput] = {}
    for record in records:
        subjects.setdefault(record.subject, {})[record.input] = record

    yield f"## {layout.title}"
    if layout.has_means and len(inputs) > 1:
        rows = [[name, *cells(list(own.values()), columns)] for name, own in subjects.items()]
        yield table(f"Geometric means of {len(inputs)} files:", ["Compressor"], columns, rows)
    if layout.has_means and (rows := quotient_rows(subjects, columns)):
        headings = columns | {"worst": "Ratio, on the worst file"}
        yield table("gcz's figure over the peer's:", ["Compressor", "Peer"], headings, rows)
    rows = [
        [name, subject, *cells([own[name]], columns)]
        for name in inputs
        for subject, own in subjects.items()
        if name in own
    ]
    yield table("Each input:", ["Input", "Compressor"], columns, rows)
    used = {sign for record in records for key, sign in record.marks.items() if key in columns}
    yield from (meaning for sign, meaning in LEGEND.items() if sign in used)


def markdown(results: Results) -> str:
    libraries = [record.version for record in results.records if record.version]
    blocks = [f"Measured with: {'; '.join(dict.fromkeys(results.machine + libraries))}."]
    for section, layout in LAYOUTS.items():
        if records := [record for record in results.records if record.section == section]:
            blocks += section_blocks(layout, records)
    return "\n\n".join(blocks)
