//! Finding the fields that an extractor's rejection is about.
//!
//! A rejection reaches us as a response, so its text is all there is. These are the formats of
//! axum, axum-extra and axum-valid, and the tests hold each to the real crate. Any other text names
//! no field, and the agent reads it in the error's `body`.

use serde_json::Value;

use crate::{
    arguments::MAX_LISTED,
    errors::{FieldError, truncate},
    schema::Expected,
    spec::Location,
    tool::{BODY_ARGUMENT, Tool},
};

const MAX_TEXT_BYTES: usize = 64 * 1024;

/// A complaint about a field, named as the handler's type knows it.
struct Complaint {
    location: Option<Location>,
    path: String,
    message: String,
}

pub(super) fn fields(tool: &Tool, rejection: &str) -> Vec<FieldError> {
    let (Ok(plan), true) = (tool.plan(), rejection.len() <= MAX_TEXT_BYTES) else {
        return Vec::new();
    };
    let mut complaints = Vec::new();
    if let Ok(report) = serde_json::from_str(rejection) {
        of_json_report(&report, "", &mut complaints);
    } else if let Some(complaint) = of_path(tool, rejection).or_else(|| of_serde(rejection)) {
        complaints.push(complaint);
    } else {
        complaints.extend(rejection.lines().filter_map(of_report_line));
    }

    let arguments = plan.checker.shapes().root();
    let mut fields = Vec::new();
    for Complaint { location, path, message } in complaints.iter().take(4 * MAX_LISTED) {
        if let Some(name) = published_name(tool, &arguments, *location, path) {
            fields.push(FieldError::new(truncate(&name, 200), truncate(message, 400)));
        }
    }
    fields.truncate(MAX_LISTED);
    fields.sort_by(|left, right| left.name.cmp(&right.name));
    fields
}

/// Gives a handler's own field errors the names that the agent knows.
pub(super) fn as_published(tool: &Tool, mut fields: Vec<FieldError>) -> Vec<FieldError> {
    let Ok(plan) = tool.plan() else { return fields };
    for field in &mut fields {
        if let Some(name) = published_name(tool, &plan.checker.shapes().root(), None, &field.name) {
            field.name = name;
        }
    }
    fields
}

/// Whether serde wanted another kind of value altogether, rather than a better one of this kind.
pub(super) fn is_about_a_type(rejection: &str) -> bool {
    const SIGNS: [&str; 4] =
        ["invalid type: ", "invalid digit found", "invalid float literal", "missing field `"];
    rejection.len() <= MAX_TEXT_BYTES
        && rejection.contains("Failed to deserialize ")
        && SIGNS.iter().any(|sign| rejection.contains(sign))
}

/// ``Invalid URL: Cannot parse `id` with value ..``, or ``.. value at index 1 ..`` for a tuple.
fn of_path(tool: &Tool, rejection: &str) -> Option<Complaint> {
    let message = rejection.strip_prefix("Invalid URL: ")?;
    let captures: Vec<&str> = tool.endpoint.route.captures().collect();
    let name = if let Some(rest) = message.strip_prefix("Cannot parse value at index ") {
        let (index, _) = rest.split_once(' ')?;
        captures.get(index.parse::<usize>().ok()?)?
    } else if let [only] = captures.as_slice() {
        only
    } else {
        captures.iter().find(|name| message.contains(&format!("`{name}` with value")))?
    };
    Some(Complaint {
        location: Some(Location::Path),
        path: (*name).to_owned(),
        message: message.to_owned(),
    })
}

/// `Failed to deserialize <what>: <path>: <message> at line 1 column 2`. The path is left out at
/// the root, and the position for a query or a form.
fn of_serde(rejection: &str) -> Option<Complaint> {
    let (what, cause) = rejection.strip_prefix("Failed to deserialize ")?.split_once(": ")?;
    // The position is in a text that the agent never saw.
    let cause = cause.rsplit_once(" at line ").map_or(cause, |(cause, _)| cause);
    let (parent, message) = match cause.split_once(": ") {
        Some((path, message)) if !path.contains(' ') => (path, message),
        _ => ("", cause),
    };
    let missing = message.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`'));
    Some(Complaint {
        location: Some(if what.contains("query") { Location::Query } else { Location::Body }),
        path: join(parent, missing.unwrap_or_default()),
        message: message.to_owned(),
    })
}

/// validator and garde print `path: message` lines.
fn of_report_line(line: &str) -> Option<Complaint> {
    let (path, message) = line.split_once(": ")?;
    Some(Complaint { location: None, path: path.to_owned(), message: message.to_owned() })
}

/// validator serialises `{"field": [{"code", "message"}], "nested": {..}}`, and garde
/// `{"errors": [[[["key", "field"]], {"message"}]]}`. An app's `{"errors": {"field": ["text"]}}`
/// reads like the first.
fn of_json_report(report: &Value, parent: &str, complaints: &mut Vec<Complaint>) {
    let Value::Object(entries) = report else { return };
    for (name, value) in entries {
        let path = match name.as_str() {
            "errors" if parent.is_empty() => String::new(),
            index if index.parse::<usize>().is_ok() => format!("{parent}[{index}]"),
            field => join(parent, field),
        };
        of_json_report(value, &path, complaints);
        let Value::Array(errors) = value else { continue };
        for error in errors.iter().take(MAX_LISTED) {
            let texts = [error, &error["message"], &error["code"], &error[1]["message"]];
            if let Some(message) = texts.into_iter().find_map(Value::as_str) {
                complaints.push(Complaint {
                    location: None,
                    path: with_steps(&path, &error[0]),
                    message: message.to_owned(),
                });
            }
        }
    }
}

/// garde's path is a list of `[kind, step]`.
fn with_steps(parent: &str, steps: &Value) -> String {
    let mut path = parent.to_owned();
    let Value::Array(steps) = steps else { return path };
    for step in steps {
        match (step[0].as_str(), step[1].as_str()) {
            (Some(kind), Some(index)) if kind.eq_ignore_ascii_case("index") => {
                path = format!("{path}[{index}]")
            }
            (Some(_), Some(field)) => path = join(&path, field),
            _ => {}
        }
    }
    path
}

fn join(parent: &str, field: &str) -> String {
    if parent.is_empty() || field.is_empty() {
        format!("{parent}{field}")
    } else {
        format!("{parent}.{field}")
    }
}

/// Gives `None` for a path that does not begin with one of the tool's arguments.
fn published_name(
    tool: &Tool,
    arguments: &Expected<'_>,
    location: Option<Location>,
    mut path: &str,
) -> Option<String> {
    let layout = &tool.layout;
    if let Some(name) = layout.published_name(location, path) {
        return Some(name.to_owned());
    }
    let tag = layout.body.as_ref().and_then(|body| body.tag.as_ref());
    if let Some(content) = tag.and_then(|tag| tag.content.as_deref())
        && let Some(inside) = path.strip_prefix(content).and_then(|rest| rest.strip_prefix('.'))
    {
        path = inside;
    }
    let at_the_top = follow(arguments, path);
    let under_body =
        if layout.has_whole_body() { follow(arguments, &join(BODY_ARGUMENT, path)) } else { None };
    if location == Some(Location::Body) {
        under_body.or(at_the_top)
    } else {
        at_the_top.or(under_body)
    }
}

/// validator and garde use Rust's field names, which differ from serde's in case and separators.
fn follow(arguments: &Expected<'_>, path: &str) -> Option<String> {
    let letters =
        |name: &str| name.replace(|letter: char| !letter.is_alphanumeric(), "").to_lowercase();
    let mut expected = arguments.clone();
    let mut published = String::new();
    for step in path.split('.') {
        let (field, indices) = step.split_at(step.find('[').unwrap_or(step.len()));
        let names = expected.field_names();
        let is_map_key = names.is_empty() && !published.is_empty();
        let name = if is_map_key || names.contains(field) {
            field
        } else {
            names.iter().find(|name| letters(name) == letters(field))?
        };
        expected = indices.matches('[').fold(expected.field(name), |list, _| list.item(0));
        published = join(&published, name) + indices;
    }
    Some(published)
}
