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
    ("cp1254", "İstanbul Ankara İzmir Şanlıurfa Çanakkale Muğla"),
    ("cp1252", "€200 €35"),
    ("cp1252", "Köln München Straße"),
    ("cp1252", "São Maceió Goiânia Belém"),
]
DOUBTFUL = [
    ("cp950", "台北 高雄 臺中"),
    ("cp1252", "£100 £5"),
    ("cp1252", "Tromsø Ålesund Bærum"),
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


@pytest.mark.parametrize(("encoding", "words"), DOUBTFUL)
def test_a_file_with_few_such_words_shows_them_as_read_and_the_field_puts_them_right(encoding, words):
    content = table(words.split(), 25).encode(encoding)
    guessed = read(content)
    assert any(word in message(guessed, "guessed_encoding") for word in guessed.cells["place"])
    assert set(read(content, encoding=encoding).cells["place"]) == set(words.split())


def test_the_first_such_word_may_come_late():
    dataset = read(("city,n\n" + "Oslo,1\nRome,22\n" * 30_000 + "Köln,3\n").encode("cp1252"))
    assert codes(dataset)[0] == "guessed_encoding"


@pytest.mark.parametrize(("encoding", "given"), [("utf-8", None), ("utf-16", None), ("cp1251", "cp1251")])
def test_what_is_not_guessed_needs_no_warning(encoding, given):
    dataset = read(table(["Москва", "Казань"], 2).encode(encoding), encoding=given)
    assert (set(dataset.cells["place"]), codes(dataset)) == ({"Москва", "Казань"}, [])
