"""The card's machine-readable twin, in MLCommons' Croissant 1.0."""

from typing import Any
from urllib.parse import quote

import pyarrow as pa

from evsynth.files import sha256
from evsynth.formats.dataset import MANIFEST, Dataset
from evsynth.formats.shards import SHARD_SCHEMA
from evsynth.report.facts import COLUMNS, Facts

PARQUET = "application/x-parquet"
CROISSANT_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes "
    "isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
} | {term: f"cr:{term}" for term in CROISSANT_TERMS.split()}


def croissant(dataset: Dataset, facts: Facts) -> dict[str, Any]:
    hashes = {MANIFEST: sha256(dataset.folder / MANIFEST)} | dataset.hashes
    files = [
        {"@type": "cr:FileObject", "@id": name, "contentUrl": name, "encodingFormat": PARQUET, "sha256": sha}
        for name, sha in hashes.items()
    ]
    shards = {
        "@type": "cr:FileSet",
        "@id": "shards",
        "includes": "events/*.parquet",
        "encodingFormat": PARQUET,
    }
    record = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": facts.title,
        "description": " ".join([facts.summary, *facts.description, facts.terms]),
        "license": facts.license and f"https://spdx.org/licenses/{quote(facts.license)}.html",
        "isBasedOn": facts.url,
        "rai:dataLimitations": facts.limits,
        "variableMeasured": _properties(dict(facts.measures)),
        "additionalProperty": _properties(facts.recipe),
        "distribution": [*files, shards],
        "recordSet": [
            _record_set("clips", dataset.manifest.schema, {"fileObject": {"@id": MANIFEST}}),
            _record_set("events", SHARD_SCHEMA, {"fileSet": {"@id": "shards"}}),
        ],
    }
    return {key: value for key, value in record.items() if value}


def _properties(values: dict[str, str]) -> list[dict[str, str]]:
    return [{"@type": "PropertyValue", "name": name, "value": value} for name, value in values.items()]


def _record_set(name: str, schema: pa.Schema, source: dict[str, Any]) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{field.name}",
            "description": COLUMNS[field.name],
            "dataType": _data_type(field.type),
            "source": source | {"extract": {"column": field.name}},
        }
        for field in schema
        if field.name in COLUMNS
    ]
    return {"@type": "cr:RecordSet", "@id": name, "field": fields}


def _data_type(kind: pa.DataType) -> str:
    if pa.types.is_integer(kind):
        return "sc:Integer"
    return "sc:Float" if pa.types.is_floating(kind) else "sc:Text"
