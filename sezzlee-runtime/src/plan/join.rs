//! Joining the schemas of a request's places into one flat object of arguments.

use std::collections::{HashMap, HashSet};

use axum::http::Method;
use serde_json::Value;

use super::{
    Body, Endpoint, Mistake,
    place_schemas::PlaceSchemas,
    wiring::{Argument, BodyPlacement, BodyWiring, Place, Wiring},
};
use crate::{
    declare::Encoding,
    schema::{self, Document, Node},
};

/// The argument under which a body stands when its fields cannot join the others.
const BODY: &str = "body";

/// Keywords that would misjudge an object to which other arguments were added.
const WHOLE_OBJECT_RULES: [&str; 6] =
    ["minProperties", "maxProperties", "propertyNames", "patternProperties", "const", "enum"];

impl PlaceSchemas {
    fn can_spread(&self, body: &Body) -> Result<bool, Mistake> {
        let Some(root) = body.plain_root()?.filter(|_| !body.optional) else { return Ok(false) };
        let query_is_open = self.parameters.iter().any(|(_, node)| schema::is_declared_open(node));
        let mut names = self
            .parameters
            .iter()
            .flat_map(|(_, node)| schema::properties(node))
            .map(|(name, _)| name)
            .peekable();
        let stands_alone = names.peek().is_none() && !query_is_open;

        let is_open = schema::is_declared_open(root);
        let is_map = is_open && schema::properties(root).next().is_none();
        let has_whole_object_rule = WHOLE_OBJECT_RULES.iter().any(|rule| root.contains_key(*rule));
        let shares_a_name = names.any(|name| schema::property(root, name).is_some());
        // Conditions name fields too, and would miss one that was renamed.
        let needs_renaming = schema::properties(root).any(|(name, _)| portable_name(name) != *name);
        let has_conditions = schema::has_combinator(root)
            || ["if", "not", "dependentRequired", "dependentSchemas"]
                .iter()
                .any(|rule| root.contains_key(*rule));
        let is_ambiguous =
            shares_a_name || is_map || has_whole_object_rule || (is_open && query_is_open);
        Ok((stands_alone || !is_ambiguous) && !(needs_renaming && has_conditions))
    }

    pub(super) fn join(self, endpoint: &Endpoint) -> Result<(Document, Wiring), Mistake> {
        let spreads = self.body.as_ref().map_or(Ok(false), |body| self.can_spread(body))?;
        let mut sources: Vec<(Place, Node)> = self.parameters.into();
        let mut joined =
            Joined { root: schema::closed_object(), arguments: Vec::new(), taken: HashSet::new() };
        let mut definitions = Node::new();
        let mut whole_body = None;

        let body = self.body.map(|Body { encoding, document, optional, tag }| {
            definitions = document.definitions;
            match document.root {
                Value::Object(mut root) if spreads => {
                    let own =
                        ["properties", "required", "additionalProperties", "unevaluatedProperties"];
                    let fields =
                        own.into_iter().filter_map(|keyword| root.remove_entry(keyword)).collect();
                    root.retain(|keyword, _| {
                        !["title", "description", "default", "examples"].contains(&keyword.as_str())
                    });
                    joined.root.extend(root);
                    sources.push((Place::Body, fields));
                }
                root => whole_body = Some((root, !optional)),
            }
            let is_get = [Method::GET, Method::HEAD].contains(&endpoint.method);
            BodyWiring {
                encoding,
                placement: if spreads {
                    BodyPlacement::AmongArguments
                } else {
                    BodyPlacement::UnderOneArgument
                },
                tag,
                goes_in_query: matches!(encoding, Encoding::Form(_))
                    && (is_get || endpoint.takes_members_in_query()),
            }
        });

        // A field whose own name is portable keeps it, so those names are set aside first.
        let own_names = sources
            .iter()
            .flat_map(|(_, node)| schema::properties(node))
            .map(|(name, _)| name.clone());
        let own_names: HashSet<String> = own_names.collect();
        joined.taken.extend(whole_body.as_ref().map(|_| BODY.to_owned()));
        let mut others = spreads
            .then_some(Place::Body)
            .filter(|_| joined.root.contains_key("patternProperties"));
        for (place, node) in sources {
            if let Some(values) = schema::additional(&node).filter(|values| **values != false) {
                joined.root.insert("additionalProperties".into(), values.clone());
                others = Some(place);
            }
            joined.add_fields(place, node, &own_names);
        }
        if let Some((root, is_required)) = whole_body {
            schema::put_property(&mut joined.root, BODY, root, is_required);
            joined.arguments.push(Argument {
                published: BODY.into(),
                place: Place::Body,
                wire: None,
            });
        }

        let Joined { root, mut arguments, .. } = joined;
        arguments.sort_by(|left, right| left.published.cmp(&right.published));
        let is_own_field = |argument: &Argument| {
            argument.place == Place::Body && argument.wire.as_ref() == Some(&argument.published)
        };
        let is_body_alone =
            spreads && others != Some(Place::Query) && arguments.iter().all(is_own_field);
        let wiring = Wiring {
            arguments,
            others,
            body,
            refused: Vec::new(),
            reserved: Vec::new(),
            is_body_alone,
        };
        Ok((Document { root: root.into(), definitions }, wiring))
    }
}

struct Joined {
    root: Node,
    arguments: Vec<Argument>,
    taken: HashSet<String>,
}

impl Joined {
    fn add_fields(&mut self, place: Place, mut node: Node, own_names: &HashSet<String>) {
        let Some(Value::Object(fields)) = node.remove("properties") else { return };
        let mut renamed = HashMap::new();
        for (wire, field) in fields {
            let mut published = portable_name(&wire);
            let is_taken = |name: &String| {
                self.taken.contains(name) || (*name != wire && own_names.contains(name))
            };
            if is_taken(&published) {
                let stem = portable_name(&format!("{}_{published}", place.name()));
                let numbered = (2..).map(|number| format!("{stem:.56}_{number}"));
                published = [stem.clone()]
                    .into_iter()
                    .chain(numbered)
                    .find(|name| !is_taken(name))
                    .unwrap_or(stem);
            }
            self.taken.insert(published.clone());
            schema::put_property(&mut self.root, &published, field, false);
            if published != wire {
                renamed.insert(wire.clone(), published.clone());
            }
            self.arguments.push(Argument { published, place, wire: Some(wire) });
        }
        let required = schema::required(&node)
            .map(|wire| Value::from(renamed.get(wire).map_or(wire, String::as_str)));
        let required: Vec<Value> =
            schema::list(&self.root, "required").iter().cloned().chain(required).collect();
        if !required.is_empty() {
            self.root.insert("required".into(), required.into());
        }
    }
}

/// Model providers take 1 to 64 of `A-Za-z0-9_.-` as an argument's name.
fn portable_name(wire: &str) -> String {
    let is_portable =
        |character: char| character.is_ascii_alphanumeric() || "_.-".contains(character);
    let words: Vec<&str> =
        wire.split(|character| !is_portable(character)).filter(|word| !word.is_empty()).collect();
    let name = if words.is_empty() { "field".to_owned() } else { words.join("_") };
    format!("{name:.64}")
}
