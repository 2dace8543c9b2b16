"""Answers that /docs shows."""

DATASET_ID = "ds_5f1c0a9e3b7d2c48"
SHA256 = "9b74c9897bac770ffc029102a200c5de2f1d4a8c6e3b0a97d5c41e8f7a6b3c20"

SUMMARY = {
    "id": DATASET_ID,
    "name": "loans.csv",
    "filename": "loans.csv",
    "size": 7741,
    "sha256": SHA256,
    "rows": 1000,
    "created_at": "2026-05-04T09:30:00Z",
}
DATASET = {
    **SUMMARY,
    "columns": [
        {"name": "months", "type": "number", "missing": 0, "distinct": 33, "min": 4, "max": 72},
        {"name": "risk", "type": "category", "missing": 0, "distinct": 2, "labels": {"good": 700, "bad": 300}},
    ],
    "warnings": [],
    "reading": {"format": "csv", "encoding": "utf-8", "delimiter": ",", "header_row": 1},
    "preview": [["36", "bad"], ["12", "good"]],
    "options": {},
}
