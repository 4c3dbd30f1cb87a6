from tests.rules.harness import both, fails, passes, skips
from tests.support.bundles import CRD_FILE, CSV_FILE, SERVICE_FILE


def prefixed(path, prefix):
    return lambda b: b.rewrite(path, lambda text: prefix + text)


def slipped(path):
    return lambda b: b.rewrite(path, lambda text: text.replace("\nspec:", "\nspec: a: b"))


def csv_as_second_document(b):
    b.put(SERVICE_FILE, b"---\n".join(b.contents()[path] for path in (SERVICE_FILE, CSV_FILE)))
    b.remove(CSV_FILE)


UNPARSEABLE = "bundle/manifest-unparseable"

EXAMPLES = [
    fails("bundle/directory-missing", lambda b: b.remove("metadata/"), "`metadata`"),
    fails("bundle/directory-missing", lambda b: b.remove("manifests/"), "`manifests`"),
    fails("bundle/directory-missing", lambda b: b.move("manifests/", "manifest/"), "rename"),
    fails(
        "bundle/manifests-empty",
        both(lambda b: b.remove("manifests/"), lambda b: b.put("manifests/", "")),
    ),
    fails(
        "bundle/manifests-subdirectory",
        lambda b: b.move(CRD_FILE, "manifests/crds/a.yaml"),
        "`crds`",
    ),
    fails("bundle/manifests-hidden-file", lambda b: b.put("manifests/.gitkeep", ""), ".gitkeep"),
    fails(UNPARSEABLE, slipped(CSV_FILE), "not valid YAML", at="spec: a: b"),
    fails(UNPARSEABLE, lambda b: b.put("manifests/a.yaml", "# nothing\n"), "no object"),
    fails(UNPARSEABLE, lambda b: b.put("manifests/README.md", "Read me"), "move the file"),
    fails(UNPARSEABLE, lambda b: b.put("manifests/a.bin", b"a: \xff\n"), "UTF-8"),
    fails(UNPARSEABLE, lambda b: b.csv.pop("kind"), "no `kind`"),
    passes(UNPARSEABLE, lambda b: b.move(CSV_FILE, CSV_FILE.replace(".yaml", ".json"))),
    passes(
        UNPARSEABLE, lambda b: b.rewrite(CSV_FILE, lambda t: "\ufeff" + t.replace("\n", "\r\n"))
    ),
    skips("csv/owned-crd-missing", slipped(CRD_FILE), "kettles.yaml", also=[UNPARSEABLE]),
    skips("bundle/csv-missing", slipped(CSV_FILE), "did not load", also=[UNPARSEABLE]),
    fails("bundle/csv-missing", lambda b: b.remove(CSV_FILE)),
    fails(
        "bundle/csv-missing",
        both(lambda b: b.remove(CSV_FILE), slipped(SERVICE_FILE)),
        also=[UNPARSEABLE],
    ),
    fails("bundle/csv-missing", csv_as_second_document, "not the first document"),
    fails("bundle/csv-missing", prefixed(CSV_FILE, "# Licence\r\n---\r\n"), "comments", at="---"),
    fails("bundle/kind-unsupported", prefixed(CRD_FILE, "\n---\n"), "never installed", at="---"),
    passes("bundle/csv-missing", prefixed(CSV_FILE, "---\n# Licence\n")),
    passes("bundle/csv-missing", lambda b: b.rewrite(CSV_FILE, lambda t: f"# Licence\n{t}---\n")),
    fails("bundle/csv-multiple", lambda b: b.put("manifests/old.yaml", b.csv), "old.yaml"),
]
