from svmlab.report.privacy import without_folders
from svmlab.report.record import Record


def test_the_report_names_a_data_file_but_not_its_folder(cli, tmp_path):
    data = tmp_path / "O'Private client" / "points.csv"
    data.parent.mkdir()
    rows = "".join(f"{n % 7},{n % 5},{'in' if n % 7 < 3 else 'out'}\n" for n in range(40))
    data.write_text(f"a,b,label\n{rows}", encoding="utf-8")
    options = ("--target", "label", "--solver", "sklearn", "--folds", 2, "-C", 1, "--gamma", 1)
    assert "Private client" in cli("grid", data, *options).stdout  # its `fit` command must work
    cli("report")
    page = (tmp_path / "results" / "report.html").read_text(encoding="utf-8")
    assert "path: points.csv" in page
    assert "svmlab fit" in page
    assert "Private client" not in page
    assert tmp_path.name not in page


def test_a_windows_folder_is_hidden_under_either_slash():
    notes = ["svmlab fit C:/Users/private/a.csv", r"Read C:\Users\private\a.csv."]
    files = [r"C:\Users\private\a.csv"]
    record = Record(name="a", title="a", tables=[], notes=notes, data_files=files)
    assert without_folders(record).notes == ["svmlab fit a.csv", "Read a.csv."]
