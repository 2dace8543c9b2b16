"""Files for which 0.1.0 guessed otherwise than later versions do. `readings-0.1.0.json` has what it made of them."""

import io
import random

import pandas as pd
import xlsxwriter


def _text(header, rows, encoding="utf-8"):
    return "".join(f"{line}\n" for line in [header, *rows]).encode(encoding)


def _workbook():
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        about, loans = book.add_worksheet("About"), book.add_worksheet("Loans")
        for at, row in enumerate([["field", "meaning"], ["age", "in years"], ["risk", "the outcome"]]):
            about.write_row(at, 0, row)
        for at, row in enumerate([["age", "job", "risk"], *([20 + at % 7, "clerk", "ab"[at % 2]] for at in range(30))]):
            loans.write_row(at, 0, row)
    return out.getvalue()


_IDS = random.Random(0).sample(range(100_000, 1_000_000), 130)
_GRADES = pd.DataFrame({"grade": pd.Categorical([1, 2, 3] * 2), "gene": pd.Categorical(["Aa", "aa", "b"] * 2)})

SAMPLES = {
    "cyrillic.csv": (_text("город;risk", ["Москва;a", "Казань;b"] * 3, "cp1251"), {}),
    "titled.csv": (_text("sep=;\nLoans\n\nage;sum;risk", ["31;1,5;a", "-9;2,5;b"] * 3), {"missing": ["-9", "2"]}),
    "hinted.csv": (_text("sep=;\nage;risk", ["31;a", "40;b"]), {"types": {"age": "category"}}),
    "regions.csv": (_text("region,age", ['"NA",31', '"EU",NA', "NA,40", '"APAC",52']), {}),
    "kept.csv": (_text("region,age", ['"NA",31', '"EU",33', "NA,40"]), {}),
    "spaces.txt": (_text("size age risk", ["small 37 bad", "large 41 good"]), {}),
    "quotes.csv": (_text("'size','age'", ["'small','37'", "'large','41'"]), {}),
    "swallowed.csv": (_text("a,b,c", ["1,x,p", '2,"y,q', "3,x,p", '4,y",q', "5,x,p"]), {}),
    "numbered.csv": (_text("Nr klienta,risk", [f"{number},{'ab'[number % 2]}" for number in _IDS]), {}),
    "two ids.csv": (_text("card_id,shop_id", [f"c{at % 70},s{at % 61}" for at in range(310)]), {}),
    "vowels.arff": (_text("@relation r\n@attribute v {hid,hId,hEd}\n@data", ["hid", "hId", "hEd", "hEd% so"]), {}),
    "described.xlsx": (_workbook(), {}),
    "grades.parquet": (_GRADES.to_parquet(), {}),
}


def as_read(dataset):
    """Each column as training gets it."""
    columns = {column.name: dataset.column(column.name) for column in dataset.profile.columns}
    return {
        name: [None if code < 0 else column.spec.values[code] for code in column.codes]
        if column.spec.type == "category"
        else [None if value != value else value for value in column.values.tolist()]
        for name, column in columns.items()
    }
