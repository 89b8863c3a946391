def test_an_installed_copy_reads_its_bundle_and_writes_nothing_there(lab):
    bundled = lab.installation.package / "bundled"
    assert "softc" in lab.call("list")
    assert str(bundled / "golden") in lab.call("check", "hinge", status=1)
    assert "Add --golden DIR" in lab.call("check", "hinge", "--update", status=2)
    assert not (bundled / "golden").exists()
