"""Model-written reshaping jobs, on generated records and on the real ones of the public data."""

import random
from collections import Counter
from collections.abc import Callable
from typing import Any

Job = Callable[[Any], Any]

FIRST = ["Ada", "Bo", "Carmen", "Dev", "Elif", "Farid", "Greta", "Hiro", "Imani", "Jon", "Kavya"]
LAST = ["Okafor", "Lind", "Marsh", "Novak", "Osei", "Petrov", "Quill", "Rossi", "Sato", "Tran"]
WORDS = ["amber", "bolt", "cedar", "delta", "ember", "flint", "grove", "harbor", "iris", "kelp"]
CITIES = [("Lyon", "FR"), ("Osaka", "JP"), ("Porto", "PT"), ("San Diego", "US"), ("Graz", "AT")]


def _time(rng: random.Random) -> str:
    day = f"{rng.randint(2019, 2025)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    return f"{day}T{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}Z"


def _some(rng: random.Random, least: int, most: int) -> list[str]:
    return rng.sample(WORDS, rng.randint(least, most))


def user(rng: random.Random) -> Any:
    first, last, (city, country) = rng.choice(FIRST), rng.choice(LAST), rng.choice(CITIES)
    return {
        "id": rng.randrange(9000),
        "name": {"first": first, "last": last},
        "email": f"{first}.{last}@{rng.choice(WORDS)}.example",
        "age": rng.randint(12, 70),
        "phone": rng.choice([None, f"555-{rng.randint(1000, 9999)}"]),
        "address": {"city": city, "country": country, "zip": str(rng.randint(10000, 99999))},
        "roles": rng.sample(["admin", "editor", "viewer", "billing"], rng.randint(0, 3)),
        "flags": {word: rng.random() < 0.5 for word in _some(rng, 1, 4)},
        "joined": _time(rng),
    } | ({"nickname": rng.choice(WORDS)} if rng.random() < 0.5 else {})


def order(rng: random.Random) -> Any:
    items = [
        {
            "sku": f"{word[:3].upper()}-{rng.randint(10, 99)}",
            "category": rng.choice(["tools", "toys", "food"]),
            "quantity": rng.randint(1, 5),
            "cents": rng.randint(99, 9999),
            "gift": rng.random() < 0.4,
        }
        for word in _some(rng, 1, 5)
    ]
    return {
        "order_id": f"ord_{rng.randint(1000, 9999)}",
        "status": rng.choice(["paid", "shipped", "refunded"]),
        "customer": {"id": rng.randrange(900), "name": f"{rng.choice(FIRST)} {rng.choice(LAST)}"},
        "items": items,
        "shipping_cents": rng.randint(0, 30) * 50,
        "placed_at": _time(rng),
    }


def request(rng: random.Random) -> Any:
    query = "&".join(f"{word}={rng.randrange(50)}" for word in _some(rng, 1, 3))
    return {
        "time": _time(rng),
        "method": rng.choice(["GET", "POST", "DELETE"]),
        "path": "/" + "/".join(_some(rng, 1, 3)),
        "query": query,
        "status": str(rng.choice([200, 201, 404, 500])),
        "ms": rng.randint(3, 4000),
        "headers": [{"Name": f"x-{w}", "Value": rng.choice(WORDS)} for w in _some(rng, 1, 3)],
        "tags": ", ".join(_some(rng, 1, 4)),
    }


def package(rng: random.Random) -> Any:
    def needs(least: int) -> dict[str, str]:
        return {w: f"^{rng.randrange(19)}.{rng.randrange(12)}.0" for w in _some(rng, least, 4)}

    return {
        "name": f"@{rng.choice(WORDS)}/{'-'.join(_some(rng, 1, 2))}",
        "version": ".".join(str(rng.randrange(14)) for _ in range(3)),
        "keywords": _some(rng, 0, 5),
        "dependencies": needs(1),
        "maintainers": [{"name": n, "commits": rng.randrange(400)} for n in rng.sample(FIRST, 3)],
    } | ({"devDependencies": needs(1)} if rng.random() < 0.6 else {})


def forecast(rng: random.Random) -> Any:
    hours = range(rng.randint(3, 6))
    return {
        "station": rng.choice(CITIES)[0],
        "position": [round(rng.uniform(-80, 80), 4), round(rng.uniform(-170, 170), 4)],
        "celsius": round(rng.uniform(-9, 35), 1),
        "hourly": {
            "time": [f"{6 + 2 * hour:02}:00" for hour in hours],
            "wind": [rng.randrange(60) for _ in hours],
        },
        "days": [{"day": d, "alerts": _some(rng, 0, 2)} for d in ("Mon", "Tue", "Wed")],
    }


GENERATED: dict[Callable[[random.Random], Any], dict[str, Job]] = {
    user: {
        "full name": lambda r: {"id": r["id"], "name": "{first} {last}".format(**r["name"])},
        "lower email": lambda r: r | {"email": r["email"].lower()},
        "mail domain": lambda r: {"user": str(r["id"]), "domain": r["email"].split("@")[1]},
        "display name": lambda r: {"display": r.get("nickname", r["name"]["first"])},
        "drop nulls": lambda r: {key: value for key, value in r.items() if value is not None},
        "is admin": lambda r: {"id": r["id"], "admin": "admin" in r["roles"]},
        "flags on": lambda r: [name for name, is_on in r["flags"].items() if is_on],
        "lift address": lambda r: {"id": r["id"], **r["address"]},
        "redact": lambda r: {k: v for k, v in r.items() if k not in ("email", "phone")},
        "row per role": lambda r: [{"user": r["id"], "role": role} for role in r["roles"]],
        "has phone": lambda r: {"city": r["address"]["city"], "has_phone": bool(r["phone"])},
    },
    order: {
        "total": lambda r: {"total": sum(i["quantity"] * i["cents"] for i in r["items"])},
        "units": lambda r: {
            "lines": len(r["items"]),
            "units": sum(i["quantity"] for i in r["items"]),
        },
        "dollars": lambda r: [{"sku": i["sku"], "price": i["cents"] / 100} for i in r["items"]],
        "gifts": lambda r: [item["sku"] for item in r["items"] if item["gift"]],
        "dearest": lambda r: max(r["items"], key=lambda item: item["cents"])["sku"],
        "by category": lambda r: {
            item["category"]: [i["sku"] for i in r["items"] if i["category"] == item["category"]]
            for item in r["items"]
        },
        "index by sku": lambda r: {item["sku"]: item["quantity"] for item in r["items"]},
        "categories": lambda r: sorted({item["category"] for item in r["items"]}),
        "order row": lambda r: [r["order_id"], r["customer"]["name"], r["placed_at"][:10]],
        "by price": lambda r: [i["sku"] for i in sorted(r["items"], key=lambda i: -i["cents"])],
    },
    request: {
        "headers": lambda r: {header["Name"]: header["Value"] for header in r["headers"]},
        "query": lambda r: dict(pair.split("=") for pair in r["query"].split("&")),
        "typed": lambda r: {"status": int(r["status"]), "seconds": r["ms"] / 1000},
        "request line": lambda r: {"line": f"{r['method']} {r['path']}", "at": r["time"][11:16]},
        "split tags": lambda r: r | {"tags": r["tags"].split(", ")},
        "segments": lambda r: {"method": r["method"].lower(), "parts": r["path"].split("/")[1:]},
    },
    package: {
        "needs": lambda r: [{"name": k, "range": v} for k, v in r["dependencies"].items()],
        "all needs": lambda r: r["dependencies"] | r.get("devDependencies", {}),
        "pins": lambda r: [f"{name}@{version[1:]}" for name, version in r["dependencies"].items()],
        "version parts": lambda r: dict(
            zip(("major", "minor", "patch"), map(int, r["version"].split(".")), strict=True)
        ),
        "count needs": lambda r: {"name": r["name"], "dev": len(r.get("devDependencies", {}))},
        "first keyword": lambda r: {"topic": r["keywords"][0] if r["keywords"] else None},
    },
    forecast: {
        "zip columns": lambda r: [
            {"time": t, "wind": w} for t, w in zip(*r["hourly"].values(), strict=True)
        ],
        "wind range": lambda r: {"low": min(r["hourly"]["wind"]), "high": max(r["hourly"]["wind"])},
        "all alerts": lambda r: [alert for day in r["days"] for alert in day["alerts"]],
        "rounded place": lambda r: {
            "lat": round(r["position"][0], 1),
            "lon": round(r["position"][1], 1),
        },
        "fahrenheit": lambda r: {"at": r["station"], "f": round(r["celsius"] * 1.8 + 32, 1)},
    },
}

REAL: dict[str, dict[str, Job]] = {
    "countries": {
        "languages": lambda r: {"code": r["cca3"], "languages": sorted(r["languages"].values())},
        "capital": lambda r: {r["cca2"]: r["capital"][0] if r["capital"] else None},
        "place label": lambda r: f"{r['name']['common']} ({r['cca2']})",
        "currency names": lambda r: {code: c["name"] for code, c in r["currencies"].items()},
    },
    "elements": {
        "numbered shells": lambda r: [
            {"n": n, "electrons": count} for n, count in enumerate(r["shells"], 1)
        ],
        "mass": lambda r: {"symbol": r["symbol"], "mass": round(r["atomic_mass"], 2)},
    },
    "dnd-spells": {
        "class list": lambda r: {"id": r["index"], "by": "/".join(c["name"] for c in r["classes"])},
        "cantrip": lambda r: {"name": r["name"].upper(), "cantrip": r["level"] == 0},
    },
    "dnd-monsters": {
        "dice": lambda r: dict(
            zip(("count", "sides"), map(int, r["hit_dice"].split("d")), strict=True)
        ),
        "can fly": lambda r: {"name": r["name"], "flies": "fly" in r["speed"]},
    },
    "mongo-books": {
        "unwrap date": lambda r: {"id": r["_id"], "date": r.get("publishedDate", {}).get("$date")},
        "lead author": lambda r: {"isbn": r.get("isbn"), "lead": r["authors"][0]},
    },
    "notebook-cells": {
        "output types": lambda r: {
            "lines": len(r["source"]),
            "types": [output["output_type"] for output in r["outputs"]],
        },
    },
    "github-issues": {
        "label colours": lambda r: {label["name"]: "#" + label["color"] for label in r["labels"]},
        "assignee": lambda r: {
            "ref": f"#{r['number']}",
            "owner": r["assignee"]["login"] if r["assignee"] else "nobody",
        },
    },
    "kubernetes": {
        "resource name": lambda r: f"{r['kind'].lower()}/{r['metadata']['name']}",
        "label pairs": lambda r: [[k, v] for k, v in r["metadata"].get("labels", {}).items()],
    },
    "endoflife": {
        "release list": lambda r: list(r["versions"].values()),
        "per major": lambda r: dict(Counter(name.split(".")[0] for name in r["versions"])),
        "date span": lambda r: {
            "from": min(v["date"] for v in r["versions"].values()),
            "to": max(v["date"] for v in r["versions"].values()),
        },
    },
}
"""By the `group` of the public jobs whose inputs they take."""


def examples(job: Job, records: list[Any]) -> list[tuple[Any, Any]]:
    """Eleven records with their outputs. The first three show as many cases as three can."""
    pairs = [(record, job(record)) for record in records[:11]]
    shown: set[str] = set()
    for at in range(3):
        pairs[at:] = sorted(pairs[at:], key=lambda pair: not _cases(pair[1]) - shown)
        shown |= _cases(pairs[at][1])
    return pairs


def _cases(value: Any, path: str = "") -> set[str]:
    if isinstance(value, dict) and value:
        return {case for key, item in value.items() for case in _cases(item, f"{path}/{key}")}
    if isinstance(value, list) and value:
        return {f"{path} {min(len(value), 2)} items"}
    return {f"{path} {value if isinstance(value, bool) or not value else type(value)}"}
