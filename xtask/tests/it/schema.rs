use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::xtask;

const API: &str = "schemas/herdr-api.json";

struct Verdicts {
    drift: Result<String, String>,
    against: Result<String, String>,
}

/// Both checks, when the file on disk is today's schema with this edit: the types as they were.
fn after(edit: impl FnOnce(&mut Value)) -> Verdicts {
    let dir = tempfile::tempdir().unwrap();
    let (root, file) = (dir.path(), dir.path().join(API));
    xtask(root, &["schema"]).unwrap();
    let mut document: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    edit(&mut document);
    fs::write(file, format!("\u{feff}{document}\r\n")).unwrap();
    Verdicts {
        drift: xtask(root, &["schema-check"]),
        against: xtask(root, &["schema-check", "--against", API]),
    }
}

#[track_caller]
fn fails(verdict: &Result<String, String>, says: &str) {
    assert!(
        verdict.as_ref().is_err_and(|error| error.contains(says)),
        "{verdict:?}"
    );
}

impl Verdicts {
    #[track_caller]
    fn breaks(&self, says: &str) {
        fails(&self.drift, says);
        fails(&self.against, says);
    }

    #[track_caller]
    fn only_drifts(&self, says: &str) {
        fails(&self.drift, says);
        fails(&self.drift, "run `cargo xtask schema`");
        assert!(self.against.is_ok(), "{:?}", self.against);
    }
}

fn list<'a>(document: &'a mut Value, definition: &str, keyword: &str) -> &'a mut Vec<Value> {
    document["$defs"][definition][keyword]
        .as_array_mut()
        .unwrap()
}

fn read_params(document: &mut Value) -> &mut Value {
    &mut document["$defs"]["PaneReadParams"]["properties"]
}

#[test]
fn the_checked_in_schemas_match_the_types() {
    xtask(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join(".."),
        &["schema-check"],
    )
    .unwrap();
}

#[test]
fn a_file_that_is_only_saved_differently_passes() {
    let verdicts = after(|_| {});
    verdicts.drift.unwrap();
    verdicts.against.unwrap();
}

#[test]
fn a_new_method_is_named() {
    after(|file| drop(list(file, "Request", "oneOf").remove(0)))
        .only_drifts("Request: method `ping` was added");
}

#[test]
fn a_method_that_the_types_lack_is_named() {
    let method = json!({"properties": {"method": {"const": "pane.dance"}}});
    after(|file| list(file, "Request", "oneOf").push(method))
        .breaks("method `pane.dance` was removed");
}

#[test]
fn a_renamed_field_is_named() {
    let verdicts = after(|file| {
        let fields = read_params(file);
        fields["rows"] = fields.as_object_mut().unwrap().remove("lines").unwrap();
    });
    verdicts.breaks("PaneReadParams: field `rows` was removed");
    fails(&verdicts.drift, "PaneReadParams: field `lines` was added");
}

#[test]
fn a_changed_default_is_named() {
    after(|file| read_params(file)["strip_ansi"]["default"] = false.into())
        .breaks("PaneReadParams.strip_ansi: default changed from false to true");
}

#[test]
fn changed_optionality_is_named() {
    after(|file| list(file, "PaneReadParams", "required").push("lines".into()))
        .breaks("PaneReadParams.lines: required changed from true to false");
    after(|file| list(file, "PaneReadParams", "required").clear())
        .breaks("PaneReadParams.source: required changed from false to true");
    after(|file| read_params(file)["lines"]["type"] = "integer".into())
        .breaks("PaneReadParams.lines: nullable changed from false to true");
}

#[test]
fn a_new_field_fits_only_if_it_is_optional() {
    let without =
        |name| after(|file| drop(read_params(file).as_object_mut().unwrap().remove(name)));
    without("lines").only_drifts("field `lines` was added");
    without("source").breaks("field `source` was added");
}

#[test]
fn a_changed_type_or_value_is_named() {
    after(|file| read_params(file)["lines"]["format"] = "uint64".into())
        .breaks("lines: type changed from uint64 to uint32");
    after(|file| list(file, "AgentStatus", "enum").push("asleep".into()))
        .breaks("AgentStatus: value `asleep` was removed");
    after(|file| {
        file["$defs"]["PaneInfo"]["properties"]["tokens"]["additionalProperties"]["type"] =
            "boolean".into()
    })
    .breaks("PaneInfo.tokens[]: type changed from boolean to string");
}

#[test]
fn a_changed_result_is_named() {
    after(|file| file["results"]["pane.close"] = "pane_info".into())
        .breaks(r#"method `pane.close`: result changed from "pane_info" to "ok""#);
    after(|file| {
        list(file, "ResponseResult", "oneOf")[0]["properties"]["version"]["type"] = "number".into()
    })
    .breaks("ResponseResult(type `pong`).version: type changed from number to string");
}

#[test]
fn a_difference_that_is_not_on_the_wire_is_still_drift() {
    after(|file| file["$defs"]["Unused"] = true.into()).only_drifts("same on the wire");
}

#[test]
fn a_file_that_cannot_be_compared_fails() {
    after(|file| *file = json!([])).breaks("it has no `schemas`");
    after(|file| file["schemas"] = json!({})).breaks("`request` was added");
    after(|file| file["$defs"] = json!({})).breaks("leads nowhere");
    after(|file| file["$defs"]["Request"] = json!({"$ref": "#/$defs/Request"}))
        .breaks("leads in a circle");
}

#[test]
fn drift_in_the_bridges_own_api_is_named() {
    for (name, from, to, says) in [
        (
            "openapi.json",
            r#""/approve""#,
            r#""/agree""#,
            "openapi.json#/paths/approve was added",
        ),
        (
            "websocket-frames.json",
            r#""const": "hello""#,
            r#""const": "hi""#,
            "properties/type/const changed",
        ),
    ] {
        let dir = tempfile::tempdir().unwrap();
        xtask(dir.path(), &["schema"]).unwrap();
        let file = dir.path().join("schemas").join(name);
        fs::write(&file, fs::read_to_string(&file).unwrap().replace(from, to)).unwrap();
        fails(&xtask(dir.path(), &["schema-check"]), says);
    }
}
