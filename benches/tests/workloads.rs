//! Built-in workloads, and files as people type them.

mod common;

use common::Folder;
use std::fs;

const ACCENTED: &str = r#"workers = 1
checkpoint = "50us"

[[dag]]
name = "caméra"
period = "20ms"
stages = [
  { name = "détecter", work = "500us" },
  { name = "suivre", work = "1ms", after = ["détecter"] },
]
"#;

const SIMULATE: &str = "simulate --seconds 0.1 --json";

#[test]
fn each_shipped_file_is_built_in_under_its_name() {
    let folder = Folder::empty();
    let unknown = folder.run("analyze three-rats").unwrap_err();
    let mut names = Vec::new();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/workloads")).unwrap() {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let from_file = Folder::with(fs::read(&path).unwrap()).bench(SIMULATE).unwrap();
        assert_eq!(folder.run(&format!("{SIMULATE} {name}")), Ok(from_file));
        names.push(name);
    }
    names.sort();
    assert!(unknown.ends_with(&format!("built-in workloads: {}\n", names.join(", "))), "{unknown}");
}

#[test]
fn a_file_wins_over_a_built_in_name_but_a_directory_does_not() {
    let folder = Folder::empty();
    folder.write("control", ACCENTED);
    fs::create_dir(folder.path("overload")).unwrap();
    assert!(folder.run(&format!("{SIMULATE} control")).unwrap().contains("caméra"));
    assert!(folder.run(&format!("{SIMULATE} overload")).unwrap().contains("perception"));
}

#[test]
fn the_page_of_a_built_in_workload_can_be_replaced() {
    let folder = Folder::empty();
    folder.write("page.html", "old");
    folder.run(&format!("{SIMULATE} three-rates --html page.html")).unwrap();
    assert!(folder.read("page.html").contains("<h1>three-rates</h1>"));
}

#[test]
fn other_spellings_give_exactly_the_same_result() {
    let clean = Folder::with(ACCENTED).json("simulate");
    assert_eq!(clean["dags"][0]["response_us"]["max"], 1500.0);
    for file in [
        ACCENTED.replace('é', "e\u{301}"),
        ACCENTED.replace("[\"dé", "[\"de\u{301}"),
        ACCENTED.replace("500us", "0.5ms"),
        ACCENTED.replace("500us", "500\u{b5}s").replace("50us", "50 \u{3bc}s"),
        ACCENTED.replace("20ms", "20\u{a0}ms"),
        format!("\u{feff}{}", ACCENTED.replace('\n', "\r\n")),
    ] {
        assert_eq!(Folder::with(&file).json("simulate"), clean, "{file}");
    }
}

#[test]
fn an_error_has_its_line_whatever_the_encoding() {
    let twin = ACCENTED.replace("suivre", "de\u{301}tecter").replace('\n', "\r\n");
    let error = Folder::with(format!("\u{feff}{twin}")).bench(SIMULATE).unwrap_err();
    assert!(error.contains("line 9: duplicate stage name \"détecter\""), "{error}");

    let error =
        Folder::with(ACCENTED.replace("period ", "period\u{a0}")).bench(SIMULATE).unwrap_err();
    assert!(error.contains("line 6,") && error.contains("no-break space"), "{error}");

    let latin_1: Vec<_> = ACCENTED.chars().map(|letter| letter as u8).collect();
    let error = Folder::with(latin_1).bench(SIMULATE).unwrap_err();
    assert!(error.contains("line 5: it is not UTF-8"), "{error}");
}
