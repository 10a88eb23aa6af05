//! Sorts a file's keys into known and unknown, and says on which line each problem is.

use anyhow::{Result, bail};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::{Map, Value};

/// How alike a known key must be to be suggested, from 0 to 1.
const LIKENESS: f64 = 0.75;
/// Between equally alike keys, the one in the same section wins.
const SAME_SECTION: f64 = 0.05;
/// Warnings for one file. Past this it is hardly a configuration.
const MAX_WARNINGS: usize = 20;

/// The keys of `text` that `model` has too, and warnings about the rest.
///
/// As in the Go bridge, letter case does not matter, the last of two keys wins, and `null` means
/// "not set". No message quotes a value, since it may be a token.
pub(super) fn sift(text: &str, model: &Value) -> Result<(Value, Vec<String>)> {
    let mut sieve = Sieve {
        text,
        model,
        warnings: Vec::new(),
    };
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())?;
    let known = match parsed.value {
        None | Some(ast::Value::NullKeyword(_)) => Map::new().into(),
        Some(value) => sieve.value(value, model, "")?,
    };
    Ok((known, sieve.warnings))
}

struct Sieve<'a> {
    text: &'a str,
    model: &'a Value,
    warnings: Vec<String>,
}

impl Sieve<'_> {
    fn value(&mut self, given: ast::Value<'_>, model: &Value, key: &str) -> Result<Value> {
        let is_text = |item: &ast::Value<'_>| matches!(item, ast::Value::StringLit(_));
        let start = given.start();
        let wanted = match (model, given) {
            (Value::Object(model), ast::Value::Object(given)) => {
                return self.section(given, model, key);
            }
            (Value::Array(_), ast::Value::Array(list)) if list.elements.iter().all(is_text) => {
                return Ok(ast::Value::Array(list).into());
            }
            (Value::String(_), given @ ast::Value::StringLit(_))
            | (Value::Bool(_), given @ ast::Value::BooleanLit(_))
            | (Value::Number(_), given @ ast::Value::NumberLit(_)) => return Ok(given.into()),
            (Value::Object(_), _) => "an object, as in {\"key\": \"value\"}",
            (Value::Array(_), _) => "a list of texts, as in [\"a\", \"b\"]",
            (Value::Bool(_), _) => "true or false, without quotes",
            (Value::Number(_), _) => "a number, without quotes",
            _ => "text in double quotes",
        };
        let key = if key.is_empty() { "the file" } else { key };
        bail!("line {}: {key} must be {wanted}", self.line(start))
    }

    fn section(
        &mut self,
        given: ast::Object<'_>,
        model: &Map<String, Value>,
        section: &str,
    ) -> Result<Value> {
        let mut known = Map::new();
        for property in given.properties {
            let (start, written) = (property.start(), property.name.as_str());
            let name = written.to_ascii_lowercase();
            let Some(model) = model.get(&name) else {
                self.warn(start, |sieve| {
                    let hint = sieve.nearest(&name, section).unwrap_or_default();
                    format!("the key {written:?} is unknown and ignored{hint}")
                });
                continue;
            };
            if matches!(property.value, ast::Value::NullKeyword(_)) {
                continue;
            }
            let key = format!("{section}.{name}");
            let key = key.trim_start_matches('.');
            let value = self.value(property.value, model, key)?;
            match (known.get_mut(&name), value) {
                (Some(Value::Object(earlier)), Value::Object(more)) => {
                    earlier.extend(more);
                    self.warn(start, |_| format!("{key} is there again, and its keys win"));
                }
                (Some(earlier), value) => {
                    *earlier = value;
                    self.warn(start, |_| format!("{key} is set again, and this one wins"));
                }
                (None, value) => drop(known.insert(name, value)),
            }
        }
        Ok(known.into())
    }

    /// Looks in every section, since a key is as often misplaced as misspelt.
    fn nearest(&self, name: &str, section: &str) -> Option<String> {
        let name = name.rsplit('.').next()?;
        let top = self.model.as_object()?;
        let inner = top
            .iter()
            .filter_map(|(section, keys)| Some((section.as_str(), keys.as_object()?)));
        let scored = inner.chain([("", top)]).flat_map(|(within, keys)| {
            let bonus = if within == section { SAME_SECTION } else { 0. };
            keys.keys().map(move |key| {
                // `token` is nearer to `admin_token` than its letters say.
                let is_word = key.split('_').any(|word| word == name);
                let floor = if is_word { 0.9 } else { 0. };
                let likeness = strsim::jaro_winkler(name, key).max(floor);
                (likeness + bonus, within, key)
            })
        });
        let (likeness, within, key) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let place = match within {
            _ if within == section => String::new(),
            "" => " at the top level".to_owned(),
            _ => format!(" inside {within:?}"),
        };
        (likeness >= LIKENESS).then(|| format!("; did you mean {key:?}{place}?"))
    }

    fn warn(&mut self, start: usize, what: impl FnOnce(&Self) -> String) {
        if self.warnings.len() < MAX_WARNINGS {
            let warning = format!("line {}: {}", self.line(start), what(self));
            self.warnings.push(warning);
        }
    }

    fn line(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }
}
