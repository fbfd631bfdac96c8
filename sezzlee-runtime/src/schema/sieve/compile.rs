//! From a document to the rules of its sieve. Where a node says more than a rule can, that kind of
//! value gets no rule.

use std::collections::{HashMap, VecDeque};

use jsonschema::{JsonType, JsonTypeSet};
use serde_json::Value;

use super::{
    ArrayRule, FieldRule, ObjectRule, Rule, RuleId, Sieve, TagRule,
    scalars::{NumberRule, TextRule, range},
};
use crate::{
    json::needs_escapes,
    schema::{Bound, Document, Node},
};

/// How much is compiled, from the root down, in fields and listed values. A pattern counts as
/// [`PATTERN_COST`]. It takes a few milliseconds at most.
const BUDGET: usize = 8192;
const PATTERN_COST: usize = 512;

/// How many references and unions are followed for one position.
const MAX_STEPS: usize = 256;

/// Variants are tried one after another.
const MAX_VARIANTS: usize = 32;

const ANYTHING: RuleId = RuleId(0);

impl Sieve {
    pub(crate) fn compile(document: &Document) -> Self {
        let anything = Node::anything();
        let mut compiler = Compiler {
            document,
            known: HashMap::default(),
            pending: VecDeque::new(),
            budget: BUDGET,
            is_complete: true,
        };
        compiler.id_of(&anything);
        let root = compiler.id_of(&document.root);
        let mut rules = Vec::new();
        while let Some(node) = compiler.pending.pop_front() {
            let rule = compiler.rule(node);
            compiler.is_complete &= rule.is_some();
            rules.push(rule.unwrap_or_default());
        }
        Self { rules, root, is_complete: compiler.is_complete }
    }
}

struct Compiler<'d> {
    document: &'d Document,
    known: HashMap<*const Node, RuleId, foldhash::fast::RandomState>,
    /// In the order of their ids.
    pending: VecDeque<&'d Node>,
    budget: usize,
    is_complete: bool,
}

impl<'d> Compiler<'d> {
    fn id_of(&mut self, node: &'d Node) -> RuleId {
        let next = RuleId(self.known.len());
        *self.known.entry(node).or_insert_with(|| {
            self.pending.push_back(node);
            next
        })
    }

    fn spend(&mut self, cost: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(cost);
        (self.budget > 0).then_some(())
    }

    /// A value passes only where no second option could admit it. That serves `oneOf` as it does
    /// `anyOf`, and leaves coercion no choice of branch.
    fn rule(&mut self, node: &'d Node) -> Option<Rule> {
        let options = self.options(node)?;
        self.spend(options.len())?;
        let of_kind = |kind| -> Vec<&'d Node> {
            options.iter().copied().filter(|option| has(may_admit(option), kind)).collect()
        };
        let lists_null = |node: &Node| node.values.iter().all(|all| all.contains(&Value::Null));
        Some(Rule {
            null: self
                .alone(&of_kind(JsonType::Null), JsonType::Null, |_, node| Some(lists_null(node)))
                == Some(true),
            boolean: self
                .alone(&of_kind(JsonType::Boolean), JsonType::Boolean, |_, node| {
                    node.values.is_none().then_some(())
                })
                .is_some(),
            number: self.alone(&of_kind(JsonType::Number), JsonType::Number, |_, node| {
                NumberRule::of(node)
            }),
            text: self.together(&of_kind(JsonType::String), JsonType::String, Self::texts),
            array: self.alone(&of_kind(JsonType::Array), JsonType::Array, Self::array),
            objects: self
                .together(&of_kind(JsonType::Object), JsonType::Object, Self::objects)
                .unwrap_or_default(),
        })
    }

    /// The schemas of which `node` is the union, with its references followed.
    fn options(&self, node: &'d Node) -> Option<Vec<&'d Node>> {
        let (mut options, mut unvisited) = (Vec::new(), vec![node]);
        for _ in 0..MAX_STEPS {
            let Some(node) = unvisited.pop() else { return Some(options) };
            if !node.is_combined() || has_own_rules(node) {
                options.push(node);
                continue;
            }
            let logic = node.logic();
            match (node.reference(), &*logic.all_of, &*logic.any_of, &*logic.one_of) {
                (Some(name), [], [], []) => unvisited.push(self.document.definitions.get(name)?),
                (None, [only], [], []) => unvisited.push(only),
                (None, [], union, []) | (None, [], [], union) => {
                    unvisited.extend(union.iter().map(|option| &**option));
                }
                _ => options.push(node),
            }
        }
        None
    }

    /// The rule for one kind of value, from all the options that may admit that kind.
    fn together<T>(
        &mut self,
        options: &[&'d Node],
        kind: JsonType,
        compile: impl FnOnce(&mut Self, &[&'d Node]) -> Option<T>,
    ) -> Option<T> {
        // Without a `type`, the validator admits kinds that coercion would take for a mistake.
        let is_meant = |node: &&Node| has(node.types(), kind);
        if !options.iter().any(is_meant) {
            return None;
        }
        let is_plain =
            |node: &&Node| is_meant(node) && !node.is_combined() && !node.has_conditions();
        let rule = if options.iter().all(is_plain) { compile(self, options) } else { None };
        self.is_complete &= rule.is_some();
        rule
    }

    fn alone<T>(
        &mut self,
        options: &[&'d Node],
        kind: JsonType,
        compile: impl FnOnce(&mut Self, &'d Node) -> Option<T>,
    ) -> Option<T> {
        self.together(options, kind, |compiler, options| match options {
            [only] => compile(compiler, only),
            _ => None,
        })
    }

    fn texts(&mut self, options: &[&'d Node]) -> Option<TextRule> {
        let mut rules = options.iter().map(|node| {
            let patterns = usize::from(node.pattern.is_some());
            self.spend(node.values.as_ref().map_or(0, Vec::len) + patterns * PATTERN_COST)?;
            TextRule::of(node)
        });
        let first = rules.next()??;
        rules.try_fold(first, |all, next| all.or(next?))
    }

    fn array(&mut self, node: &'d Node) -> Option<ArrayRule> {
        let array = node.array();
        let has_more = array.is_unique || array.contains.is_some() || array.unevaluated.is_some();
        if has_more || node.values.is_some() {
            return None;
        }
        self.spend(array.prefix.len())?;
        Some(ArrayRule {
            count: range(node, Bound::MinItems, Bound::MaxItems)?,
            prefix: array.prefix.iter().map(|item| self.id_of(item)).collect(),
            items: array.items.as_ref().map_or(ANYTHING, |items| self.id_of(items)),
        })
    }

    fn objects(&mut self, options: &[&'d Node]) -> Option<Vec<ObjectRule>> {
        if let [only] = options {
            return Some(vec![self.object(only, None)?]);
        }
        if options.len() > MAX_VARIANTS {
            return None;
        }
        let (key, tags) = common_tag(options)?;
        let tags = tags.into_iter().map(|text| TagRule { key: key.into(), text: text.into() });
        options.iter().zip(tags).map(|(node, tag)| self.object(node, Some(tag))).collect()
    }

    fn object(&mut self, node: &'d Node, tag: Option<TagRule>) -> Option<ObjectRule> {
        let object = node.object();
        let is_counted =
            range(node, Bound::MinProperties, Bound::MaxProperties)? != (0..=usize::MAX);
        let has_more = is_counted || !object.patterned.is_empty() || object.names.is_some();
        if has_more || node.values.is_some() || object.fields.len() > ObjectRule::MAX_FIELDS {
            return None;
        }
        self.spend(object.fields.len())?;
        let mut fields = Vec::with_capacity(object.fields.len());
        let required = object.required.iter().map(|name| Some((name, object.field(name)?)));
        let optional = object.fields.iter().filter(|(name, _)| !object.requires(name));
        for field in required.chain(optional.map(|(name, schema)| Some((name, schema)))) {
            let (name, schema) = field?;
            // A name that needs an escape has many spellings.
            if needs_escapes(name)
                || fields.iter().any(|own: &FieldRule| own.name() == name.as_bytes())
            {
                return None;
            }
            fields.push(FieldRule::new(name, self.id_of(schema)));
        }
        let others = match object.others() {
            Some(others) if others.admits_nothing() => None,
            Some(others) => Some(self.id_of(others)),
            None => Some(ANYTHING),
        };
        Some(ObjectRule { tag, fields, required: object.required.len(), others })
    }
}

/// Whether it says anything of a value beside the schemas that it is combined with.
fn has_own_rules(node: &Node) -> bool {
    node.written_types.is_some()
        || node.values.is_some()
        || node.format.is_some()
        || node.pattern.is_some()
        || !node.bounds.is_empty()
        || node.object.is_some()
        || node.array.is_some()
        || node.has_conditions()
}

/// The validator refuses every value of another type.
fn may_admit(node: &Node) -> JsonTypeSet {
    if node.written_types.is_some() || node.values.is_some() {
        node.types()
    } else {
        JsonTypeSet::all()
    }
}

fn has(types: JsonTypeSet, kind: JsonType) -> bool {
    types.contains(kind) || kind == JsonType::Number && types.contains(JsonType::Integer)
}

/// A field that has another text in each of these objects, and those texts.
fn common_tag<'d>(variants: &[&'d Node]) -> Option<(&'d str, Vec<&'d str>)> {
    variants.first()?.object().fields.iter().find_map(|(name, _)| {
        let tags = variants.iter().map(|variant| variant.object().field(name)?.tag());
        let tags: Vec<&str> = tags.collect::<Option<_>>()?;
        let are_distinct = (0..tags.len()).all(|index| !tags[..index].contains(&tags[index]));
        are_distinct.then_some((name.as_str(), tags))
    })
}
