"""Joins the rows that benchmark programs print into one result a name, and lays those out as a table."""

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


def speed(value, unit):
    """Calls or items a second, so that more is always better."""
    return 1 / max(value * SECONDS[unit], 1e-12) if unit in SECONDS else value


def in_unit(rate, unit):
    return 1 / (rate * SECONDS[unit]) if unit in SECONDS else rate


def compare(result, peers, rates):
    """Adds the best peer, the limit, the ratios to both, and the verdict against floor and goal."""
    unit = result["unit"]
    ours = speed(result["value"], unit)
    if peers:
        best = max(peers, key=lambda peer: speed(peer["value"], peer["unit"]))
        theirs = speed(best["value"], best["unit"])
        result.update(peer=best["peer"], peer_value=in_unit(theirs, unit), vs_peer=ours / theirs)
        for target in ("floor", "goal"):
            if f"{target}_vs_peer" in result:
                result[target] = in_unit(theirs * result[f"{target}_vs_peer"], unit)
    rate = rates.get((f"limit/{result.get('bound')}", result["backend"]))
    if rate:
        result.setdefault("limit", in_unit(rate / result.get("work", 1), unit))
    if "limit" in result:
        result["of_limit"] = ours / speed(result["limit"], unit)
    met = {target: ours >= speed(result[target], unit) for target in ("floor", "goal") if target in result}
    if met.get("goal"):
        result["verdict"] = "goal"
    elif met:
        result["verdict"] = {True: "floor", False: "BELOW FLOOR", None: "below goal"}[met.get("floor")]


def join(rows):
    groups = {}
    for row in rows:
        groups.setdefault((row["name"], row["backend"]), []).append(row)
    rates = {key: group[0].get("value") for key, group in groups.items() if key[0].startswith("limit/")}
    joined = []
    for group in groups.values():
        peers = [row for row in group if "peer" in row and "value" in row]
        result = {key: value for row in group if row not in peers for key, value in row.items()}
        result = {"name": group[0]["name"], "backend": group[0]["backend"], **result}
        if peers:
            result["peers"] = [{key: row[key] for key in ("peer", "value", "unit")} for row in peers]
        if "wrong" in result:
            result.pop("value", None)
        if "value" in result:
            compare(result, peers, rates)
        joined.append(result)
    return sorted(joined, key=lambda result: (result["backend"], result["name"].split("/")[0]))


def figure(value):
    if value is None:
        return ""
    for scale, suffix in ((1e12, " T"), (1e9, " G"), (1e6, " M")):
        if value >= scale:
            return f"{value / scale:.3g}{suffix}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cells(result):
    remarks = [result.get("verdict"), result.get("note")]
    remarks += [f"{word}: {result[word.lower()]}" for word in ("WRONG", "skipped") if word.lower() in result]
    if "value" not in result:
        remarks += [f"{p['peer']} {figure(p['value'])} {p['unit']}" for p in result.get("peers", [])]
    return [
        result["name"],
        result["backend"],
        figure(result.get("value")),
        result.get("unit", ""),
        f"{result['peer']} {figure(result['peer_value'])}" if "vs_peer" in result else "",
        f"{figure(result['vs_peer'])}x" if "vs_peer" in result else "",
        figure(result.get("limit")),
        f"{result['of_limit']:.0%}" if "of_limit" in result else "",
        figure(result.get("floor")),
        figure(result.get("goal")),
        "; ".join(filter(None, remarks)),
    ]


def table(results):
    heading = ["name", "on", "ours", "unit", "best peer", "vs peer", "limit", "of limit", "floor", "goal", ""]
    lines = [heading, *map(cells, results)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(line, "<<><>>>>>><", widths, strict=True)
        ).rstrip()
        for line in lines
    )
