# ruff: noqa: RUF001
import random

import pytest

from tests.engine.tables.samples import codes, message, read, written

WORDS = [
    ("cp1250", "Łódź Kraków Gdańsk Poznań"),
    ("cp1250", "Plzeň Přerov Ústí ženatý"),
    ("cp1250", "Győr Pécs nős felsőfokú"),
    ("cp1251", "Москва Казань Пермь"),
    ("cp1253", "Αθήνα Πάτρα Λάρισα"),
    ("cp1254", "İzmir Muğla Eskişehir Diyarbakır"),
    ("cp1255", "ירושלים חיפה אשדוד נשוי"),
    ("cp1256", "القاهرة الرياض دبي"),
    ("cp932", "東京 大阪 名古屋"),
    ("gb18030", "北京 上海 广州"),
    ("cp949", "서울 부산 대구"),
    ("cp950", "台北 高雄 臺中"),
    ("cp1252", "£100 €200 £35"),
    ("cp1252", "£100 £5"),
    ("cp1252", "Köln München Straße"),
    ("cp1252", "Tromsø Ålesund Bærum"),
    ("cp1252", "Logroño Málaga Brasília não"),
    ("cp1252", "°C m² µg"),
]


def table(words, width):
    rng = random.Random(0)
    rows = [[rng.choice(words), *(rng.randint(1, 999) for _ in range(width))] for _ in range(200)]
    return written(rows, ["place", *(f"size {at}" for at in range(width))])


@pytest.mark.parametrize("width", [2, 25])
@pytest.mark.parametrize(("encoding", "words"), WORDS)
def test_a_code_page_reads_right_and_shows_its_words(encoding, words, width):
    dataset = read(table(words.split(), width).encode(encoding))
    assert set(dataset.cells["place"]) == set(words.split())
    assert any(repr(word) in message(dataset, "guessed_encoding") for word in words.split())


def test_the_first_such_word_may_come_late():
    dataset = read(("city,n\n" + "Oslo,1\nRome,22\n" * 3000 + "Москва,3\nКазань,4\n").encode("cp1251"))
    assert dataset.cells["city"][-1] == "Казань"


@pytest.mark.parametrize(("encoding", "given"), [("utf-8", None), ("utf-16", None), ("cp1251", "cp1251")])
def test_what_is_not_guessed_needs_no_warning(encoding, given):
    dataset = read(table(["Москва", "Казань"], 2).encode(encoding), encoding=given)
    assert (set(dataset.cells["place"]), codes(dataset)) == ({"Москва", "Казань"}, [])
