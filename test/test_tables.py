import pytest
from pydantic import BaseModel, ConfigDict, Field, model_validator

from gripstack.errors import InputError
from gripstack.tables import read_rows


class Cylinder(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    radius_mm: float = Field(gt=0)
    mass_g: float
    offset_mm: float | None = None
    name: str = ""

    @model_validator(mode="after")
    def _can_be_lifted(self):
        if self.mass_g > 5000:
            raise ValueError("too heavy")
        return self


CLEAN = "radius_mm,mass_g,offset_mm\n32.5,28,0\n122.5,1266,-1.125\n"
ROWS = [Cylinder(radius_mm=32.5, mass_g=28, offset_mm=0), Cylinder(radius_mm=122.5, mass_g=1266, offset_mm=-1.125)]


@pytest.fixture
def read(tmp_path):
    def read(content, max_rows=10):
        path = tmp_path / "objects.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_rows(path, Cylinder, max_rows=max_rows)

    return read


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": '"radius_mm","mass_g","offset_mm"\n"32,5",28,0\n"122,5",1266,"-1,125"\n',
    "header as typed": CLEAN.replace("radius_mm,mass_g,offset_mm", " Radius (mm), MASS G ,Offset_mm"),
    "spaces": CLEAN.replace(",", " , "),
    "other order": "offset_mm,radius_mm,mass_g\n0,32.5,28\n-1.125,122.5,1266\n",
    "extra columns": ',radius_mm,note,mass_g,offset_mm,\n1,32.5,"a, b\nc",28,0,\n2,122.5,,1266,-1.125,\n',
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "title": 'Objects; 5" and up, by radius_mm\n\n' + CLEAN,
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "minus sign": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_users_save_it_reads_like_the_clean_one(read, content):
    assert read(content) == ROWS


@pytest.mark.parametrize("content", ["radius_mm,mass_g\n30,28", "radius_mm,mass_g,offset_mm\n30,28,"])
def test_an_optional_column_may_be_absent_or_empty(read, content):
    assert read(content) == [Cylinder(radius_mm=30, mass_g=28)]


def test_three_decimals_between_commas_are_a_fraction(read):
    assert read("radius_mm,mass_g\n32.500,1.234\n") == [Cylinder(radius_mm=32.5, mass_g=1.234)]


def test_text_is_not_treated_as_a_number(read):
    assert read("radius_mm;mass_g;name\n30;28;1,234\n")[0].name == "1,234"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("radius_mm;mass_g\n30;1,234", "line 2, column mass_g: '1,234' is ambiguous: write 1234 .* or 1,2340"),
        ("radius_mm;mass_g\n30;1.234", "line 2, column mass_g: '1.234' is ambiguous"),
        ("radius_mm;mass_g\n32,5;1.234", "'1.234' is ambiguous"),
        ('radius_mm,mass_g\n32.5,"1,234"', "'1,234' is ambiguous"),
        ('radius_mm,mass_g\n32.5,"1,234.5"', "'1,234.5' is not a number"),
        ("radius_mm,mass_g\n32,5,28", "line 2: '32,5,28' has 3 cells, the header 2"),
        ("radius_mm,mass_g,offset_mm\n32,5,28,", "line 2: .* has 4 cells, the header 3"),
        ("radius_mm,mass_g,offset_mm\n30,28", "line 2: .* has 2 cells, the header 3"),
        ("radius_mm,mass_g,Mass (g)\n30,28,29", "line 1: the column mass_g appears 2 times"),
        ("radius_mm,mass_g,ofset_mm\n30,28,5", "line 1: there is no column offset_mm, but there is 'ofset_mm'"),
        ("radius_mm,mass_g,Offset (inches)\n30,28,5", "no column offset_mm, .* check its unit"),
        ("radius_mm,weight\n30,28", "line 1: the column mass_g is missing"),
        ("Title\n\nradius_mm,mass_g\n\n-30,28", "line 5, column radius_mm: '-30' .* greater than 0"),
        ('radius_mm,mass_g,name\n30,28,"a\nb"\n30,nan,c', "line 4, column mass_g: 'nan' .* finite"),
        ("radius_mm,mass_g\n30 mm,28", "line 2, column radius_mm: '30 mm' is not a number"),
        ("radius_mm,mass_g\n30,", "line 2, column mass_g: it is empty"),
        ("radius_mm,mass_g\n30,9000", "line 2: .*too heavy"),
        ('radius_mm,mass_g,name\n30,28,"a\n30,28,b', "line 2: .* check its quotes"),
        ("30,28\n", "has no header: start it with radius_mm, mass_g"),
        ("radius_mm,mass_g\n,\n", "has no data"),
        ("", "is empty"),
        ("radius_mm,mass_g,name\n30,28,café".encode("cp1252"), "line 2: this is not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: this is not UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"objects\.csv.*{message}"):
        read(content)


def test_the_row_limit_is_exact_and_stated(read):
    assert read(CLEAN, max_rows=2) == ROWS
    with pytest.raises(InputError, match="limit of 2 rows"):
        read(CLEAN + "30,28,0\n", max_rows=2)


def test_a_large_file_is_refused_with_the_limit(read):
    with pytest.raises(InputError, match="limit of 110000 bytes"):
        read(CLEAN + "\n" * 110_000)


@pytest.mark.parametrize(("name", "message"), [("missing.csv", "missing.csv: No such file"), ("", "Is a directory")])
def test_a_path_that_is_no_file_is_named(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path / name, Cylinder, max_rows=10)
