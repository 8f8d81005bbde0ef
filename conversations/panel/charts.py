"""A report as bars and readable cells. The geometry is in SVG attributes, as the policy forbids styles."""

from math import ceil, floor, log10
from typing import Any

from django.utils import formats

from conversations.services.reports.tables import Table

MAX_DAY_LABELS = 7
WITH_THE_NAME = ("detail", "campaign")  # Units that get no column: a line under the name, and its link


def cell_text(value: Any, unit: str) -> str:
    if value is None:
        return "–"
    if unit == "day":
        return formats.date_format(value, "D j M")
    if unit == "seconds":
        minutes, seconds = divmod(value, 60)
        hours, minutes = divmod(minutes, 60)
        return (
            f"{hours} h {minutes} min"
            if hours
            else f"{minutes} min {seconds} s"
            if minutes
            else f"{seconds} s"
        )
    if unit == "text":
        return value
    places = max(2, -value.as_tuple().exponent) if unit == "money" else None
    return formats.number_format(value, places, force_grouping=True) + " %" * (unit == "percent")


def present(table: Table) -> dict[str, Any]:
    series = [index for index, column in enumerate(table.columns) if column.charted]
    heights = [[row[index] or 0 for index in series] for row in table.rows]
    highest = max(map(sum if table.stacked else max, heights), default=0)
    is_by_day = table.columns[0].unit == "day"
    top = (
        _round_up(highest)
        if is_by_day
        else 100
        if table.columns[series[0]].unit == "percent"
        else highest or 1
    )
    bar_scale = None if is_by_day else top
    return {
        "table": table,
        "columns": [column for column in table.columns if column.unit not in WITH_THE_NAME],
        "rows": [_cells(table, row, series, bar_scale) for row in table.rows],
        "total": _cells(table, table.total, series, None) if table.total else None,
        "chart": _day_chart(table, series, heights, top) if is_by_day else None,
    }


def _cells(table: Table, row: list[Any], series: list[int], bar_scale: float | None) -> list[dict[str, Any]]:
    cells: list[dict[str, Any]] = []
    for index, (value, column) in enumerate(zip(row, table.columns, strict=True)):
        if column.unit in WITH_THE_NAME:
            cells[0][column.unit] = value
            continue
        cells.append(
            {
                "text": cell_text(value, column.unit),
                "label": column.label,
                "unit": column.unit,
                "share": f"{100 * value / bar_scale:.1f}" if column.charted and value and bar_scale else "",
                "series": series.index(index) if column.charted else None,
            }
        )
    return cells


def _round_up(highest: int) -> int:
    """To a round number whose half is whole."""
    step = max(2, 10 ** floor(log10(max(1, highest))))
    return max(1, ceil(highest / step)) * step


def _day_chart(table: Table, series: list[int], heights: list[list[int]], top: int) -> dict[str, Any]:
    slot, labels = 100 / len(heights), [table.columns[index].label for index in series]
    width = 0.7 * slot / (1 if table.stacked else len(series))
    bars = []
    for day, values in enumerate(heights):
        for n, value in enumerate(values):
            left = (day + 0.15) * slot + (0 if table.stacked else n * width)
            reach = sum(values[: n + 1]) if table.stacked else value
            box = {"x": left, "width": width, "y": 100 - 100 * reach / top, "height": 100 * value / top}
            words = f"{cell_text(table.rows[day][0], 'day')} · {labels[n]}: {cell_text(value, 'count')}"
            if value:
                bars.append(
                    {**{side: f"{size:.2f}%" for side, size in box.items()}, "series": n, "words": words}
                )
    every = ceil(len(heights) / MAX_DAY_LABELS)
    return {
        "bars": bars,
        "scale": [cell_text(value, "count") for value in (top, top // 2, 0)],
        "days": [
            {"x": f"{(day + 0.5) * slot:.2f}%", "text": formats.date_format(table.rows[day][0], "j M")}
            for day in range(every // 2, len(heights), every)
        ],
        "legend": [(label, cell_text(sum(v[n] for v in heights), "count")) for n, label in enumerate(labels)],
    }
