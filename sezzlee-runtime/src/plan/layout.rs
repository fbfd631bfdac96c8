//! One flat object of arguments, and the place in the request where each of them goes.

use std::collections::HashSet;

use axum::http::Method;
use serde_json::{Value, json};

use super::{Body, Endpoint, Mistake, Tag};
use crate::{
    DiagnosticCode::ArgumentUnresolved,
    declare::Encoding,
    field_path::FieldPath,
    schema::{self, Document, Node, Removal, Subtraction},
};

/// The argument under which a body stands when its fields cannot join the others.
const BODY: &str = "body";

/// Keywords that would misjudge an object to which other arguments were added.
const WHOLE_OBJECT_RULES: [&str; 6] =
    ["minProperties", "maxProperties", "propertyNames", "patternProperties", "const", "enum"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Place {
    Path,
    Query,
    Header,
    Cookie,
    Body,
}

impl Place {
    pub(crate) const ALL: [Self; 5] =
        [Self::Path, Self::Query, Self::Header, Self::Cookie, Self::Body];

    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

pub(crate) struct Layout {
    /// The exact input schema.
    pub(crate) arguments: Document,
    /// An object with one property for each place, if a call needs to know their shapes.
    pub(super) places: Option<Document>,
    pub(crate) wiring: Wiring,
}

pub(crate) struct Wiring {
    /// Sorted by published name.
    pub(crate) arguments: Vec<Argument>,
    /// Where the arguments go that the schema admits without naming them.
    pub(crate) others: Option<Place>,
    pub(crate) body: Option<BodyWiring>,
    /// The fields that an agent may not send, whatever the schema admits.
    pub(crate) refused: Vec<FieldPath>,
    /// The same for the name of a family's key or tag, at the top of a place.
    pub(crate) reserved: Vec<(Place, &'static str)>,
    /// Whether the arguments, as they stand, are the body.
    pub(crate) is_body_alone: bool,
}

pub(crate) struct Argument {
    pub(crate) published: String,
    pub(crate) place: Place,
    /// Its name in the request; `None` for the body as a whole.
    pub(crate) wire: Option<String>,
}

pub(crate) struct BodyWiring {
    pub(crate) encoding: Encoding,
    pub(crate) placement: BodyPlacement,
    pub(crate) tag: Option<Tag>,
    /// A form on a GET route, which axum reads from the query.
    pub(crate) goes_in_query: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BodyPlacement {
    AmongArguments,
    UnderOneArgument,
}

impl Wiring {
    pub(crate) fn argument(&self, published: &str) -> Option<&Argument> {
        let index =
            self.arguments.binary_search_by(|argument| argument.published.as_str().cmp(published));
        index.ok().map(|index| &self.arguments[index])
    }

    pub(crate) fn published_name(&self, place: Option<Place>, wire: &str) -> Option<&str> {
        let fits = |argument: &&Argument| {
            argument.wire.as_deref() == Some(wire)
                && place.is_none_or(|place| place == argument.place)
        };
        self.arguments.iter().find(fits).map(|argument| argument.published.as_str())
    }
}

/// The schemas of the request's places, before they are joined.
struct Places {
    parameters: [(Place, Node); 4],
    body: Option<Body>,
}

impl Layout {
    /// Also gives the `hide` and `fill` names that this tool does not have.
    pub(crate) fn new(
        endpoint: &Endpoint,
        body: Option<Body>,
    ) -> Result<(Self, Vec<&'static str>), Mistake> {
        let declaration = endpoint.declaration;
        let mut query = endpoint.query.clone();
        if endpoint.takes_members_in_query() {
            query.insert("additionalProperties".into(), false.into());
        }
        let parameters = [
            (Place::Path, endpoint.path.clone()),
            (Place::Query, query),
            (Place::Header, optional_strings(declaration.headers, "header")),
            (Place::Cookie, optional_strings(declaration.cookies, "cookie")),
        ];
        let mut places = Places { parameters, body };

        let (mut refused, mut unmatched) = (Vec::new(), Vec::new());
        let hidden = declaration.hide.iter().map(|&field| (field, None));
        for (field, fill) in hidden
            .chain(declaration.fill.iter().zip(0..).map(|(fill, index)| (fill.field, Some(index))))
        {
            let path = FieldPath::new(field);
            unmatched.extend((!places.subtract(&path, fill)?).then_some(field));
            refused.push(path);
        }
        let is_multipart =
            places.body.as_ref().is_some_and(|body| body.encoding == Encoding::Multipart);
        let document = (is_multipart || !declaration.fill.is_empty()).then(|| places.as_document());

        let (arguments, mut wiring) = places.join(endpoint)?;
        let tag = wiring
            .body
            .as_ref()
            .and_then(|body| body.tag.as_ref())
            .filter(|tag| tag.content.is_none());
        let selectors = [
            endpoint.key().map(|key| (Place::Query, key.name)),
            endpoint.key().map(|key| (Place::Body, key.name)),
            tag.map(|tag| (Place::Body, tag.field)),
        ];
        wiring.reserved = selectors.into_iter().flatten().collect();
        wiring.refused = refused;
        Ok((Self { arguments, places: document, wiring }, unmatched))
    }

    /// The root properties that hold the body, in which a PATCH shows `null`.
    pub(crate) fn body_arguments(&self) -> Vec<&str> {
        let in_body = self.wiring.arguments.iter().filter(|argument| argument.place == Place::Body);
        in_body.map(|argument| argument.published.as_str()).collect()
    }
}

fn optional_strings(names: &[&str], carrier: &str) -> Node {
    let mut fields = Node::new();
    for name in names {
        let description = format!("Sent as the {carrier} {name}.");
        schema::put_property(
            &mut fields,
            name,
            json!({ "type": "string", "description": description }),
            false,
        );
    }
    fields
}

impl Places {
    /// Takes a field out of every place, and says whether any had it.
    fn subtract(&mut self, path: &FieldPath, fill: Option<usize>) -> Result<bool, Mistake> {
        let mut no_definitions = Node::new();
        let mut removals: Vec<(Place, Removal)> = Vec::new();
        for (place, node) in &mut self.parameters {
            let mut subtraction = Subtraction::new(path, fill, &mut no_definitions);
            subtraction.apply_to_node(node, path.start_in(place.name()));
            let mut removal = subtraction.finish();
            removal.from_open_object |=
                schema::is_declared_open(node) && path.can_name_field_of(place.name());
            removals.push((*place, removal));
        }
        if let Some(body) = &mut self.body {
            let (is_open, document) = (body.is_open()?, &mut body.document);
            let mut subtraction = Subtraction::new(path, fill, &mut document.definitions);
            subtraction.apply(&mut document.root, path.start_in(BODY));
            let mut removal = subtraction.finish();

            removal.from_open_object |= is_open && path.can_name_field_of(BODY);
            removals.push((Place::Body, removal));
        }

        let (key, field) = (if fill.is_some() { "fill" } else { "hide" }, path.as_str());
        for (place, removal) in &removals {
            let place = place.name();
            let problem = if removal.from_open_object {
                format!(
                    "`{key}` cannot keep `{field}` out of its {place}, which takes any field; give that a closed type, or \
                     name the one place that is meant, as in \"path.{field}\""
                )
            } else if removal.was_required && fill.is_none() {
                format!(
                    "`{field}` is hidden but its {place} requires it, so no call could work; use `fill`, or give it a default"
                )
            } else {
                continue;
            };
            return Err(Mistake::new(ArgumentUnresolved, problem));
        }
        Ok(removals.iter().any(|(_, removal)| removal.found))
    }

    fn as_document(&self) -> Document {
        let mut root = Node::new();
        for (place, node) in &self.parameters {
            schema::put_property(&mut root, place.name(), node.clone().into(), false);
        }
        let body = self.body.as_ref().map(|body| body.document.clone()).unwrap_or_default();
        schema::put_property(&mut root, BODY, body.root, false);
        Document { root: root.into(), definitions: body.definitions }
    }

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

    fn join(self, endpoint: &Endpoint) -> Result<(Document, Wiring), Mistake> {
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
        let mut renamed = std::collections::HashMap::new();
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
