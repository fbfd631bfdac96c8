//! Writing the fields that the server, not the agent, decides.
//!
//! An agent could escape a fill, such as the tenant of a filter, by leaving out what stands around
//! it. A fill is *covered* where it is written in the path or the query, or in an enclosing object.
//! Where it is not, an object that was left out is added, or the call is refused.

use std::borrow::Cow;

use axum::http::Method;
use jsonschema::JsonType;
use serde_json::Value;

use super::{RequestContext, draft::Draft};
use crate::{
    arguments::Trail,
    errors::{ErrorCode, Failure},
    handler::Caller,
    json::{Edits, Json, Parsed, SERDE_NESTING, push_key},
    schema::{Branch, Expected, FillSet, SCALARS, Shapes},
    spec::{Encoding, Fill, FillOrigin, Location},
    tool::BODY_ARGUMENT,
};

pub(super) fn write<'a>(
    context: RequestContext<'a>,
    draft: &mut Draft,
    caller: Option<&Caller>,
) -> Result<(), Failure> {
    let fills = &context.tool.endpoint.spec.fills;
    let (Some(shapes), false) = (&context.plan.by_location, fills.is_empty()) else {
        return Ok(());
    };
    // A fill of the server's that this tool does not have needs no claim.
    let is_used = |index: usize| shapes.slots().iter().any(|slot| slot.fill == index);
    let value = |(index, fill): (usize, &'a Fill)| {
        if is_used(index) { value_of(&fill.origin, caller) } else { Ok("".into()) }
    };
    let values: Vec<Cow<'_, str>> =
        fills.iter().enumerate().map(value).collect::<Result<_, _>>()?;
    let fit = |(index, fill): (usize, usize)| {
        context.plan.fit_fill(index, &values[fill], context.allowance.effort)
    };
    let mut writer = FillWriter {
        context,
        shapes,
        fitted: shapes.slots().iter().map(|slot| slot.fill).enumerate().map(fit).collect(),
        written: FillSet::default(),
        gaps: Vec::new(),
        enclosing: Vec::new(),
    };
    writer.parameters(draft)?;
    writer.body(draft)?;
    match writer.gaps.into_iter().find(|(fills, _)| !fills.without(writer.written).is_empty()) {
        Some((_, name)) => Err(Failure::invalid_field(
            name,
            "the server writes a field into this, so it must be sent, and not as null or empty",
        )),
        None => Ok(()),
    }
}

fn value_of<'a>(origin: &'a FillOrigin, caller: Option<&Caller>) -> Result<Cow<'a, str>, Failure> {
    match origin {
        FillOrigin::Literal(json) => Ok(json.into()),
        FillOrigin::Claim(name) => match caller.and_then(|caller| caller.claim(name)) {
            Some(claim) => Ok(claim.to_string().into()),
            None => Err(claim_missing(name, "is missing")),
        },
    }
}

fn claim_missing(name: &str, problem: &str) -> Failure {
    Failure::new(
        ErrorCode::ClaimMissing,
        format!("This tool needs the caller's claim `{name}`, which {problem}."),
    )
}

struct FillWriter<'a> {
    context: RequestContext<'a>,
    shapes: &'a Shapes,
    /// The JSON for each slot; `None` where its fill's value does not fit.
    fitted: Vec<Option<String>>,
    written: FillSet,
    /// Where fills could have stood, but nothing can be added. That is a dodge only if they are
    /// written nowhere else.
    gaps: Vec<(FillSet, String)>,
    /// The objects around the current value, so that a recursive type is not added to itself.
    enclosing: Vec<&'a Branch>,
}

impl<'a> FillWriter<'a> {
    fn parameters(&mut self, draft: &mut Draft) -> Result<(), Failure> {
        for location in Location::PARAMETERS {
            let expected = self.shapes.root().field(location.name());
            for &index in expected.branches().flat_map(|branch| &branch.slots) {
                let slot = &self.shapes.slots()[index];
                let parsed = self
                    .value_as_text(index)
                    .and_then(|json| Parsed::new(json, SERDE_NESTING).ok());
                if parsed.is_none_or(|parsed| {
                    draft.put(self.context.tool, location, &slot.name, parsed.root()).is_err()
                }) {
                    return Err(self.misfit(index));
                }
                self.written = self.written.with(FillSet::of(slot.fill));
            }
        }
        Ok(())
    }

    /// A query or a form cannot say "empty": its handler would find no such field.
    fn value_as_text(&self, slot: usize) -> Option<&str> {
        let json = self.fitted[slot].as_deref()?;
        let parsed = Parsed::new(json, SERDE_NESTING).ok()?;
        let has_text =
            |value: Json<'_>| value.as_scalar_text().is_some_and(|text| !text.trim().is_empty());
        let root = parsed.root();
        let is_list = root.kind() == JsonType::Array && !root.is_leaf();
        (has_text(root) || is_list && root.items().all(has_text)).then_some(json)
    }

    fn misfit(&self, slot: usize) -> Failure {
        let slot = &self.shapes.slots()[slot];
        match &self.context.tool.endpoint.spec.fills[slot.fill].origin {
            FillOrigin::Claim(name) => claim_missing(name, "has no value that fits"),
            FillOrigin::Literal(_) => {
                let detail = format!(
                    "the value that `fill` writes into `{}` does not fit that field",
                    slot.name
                );
                Failure::internal(
                    self.context.tool.name(),
                    axum::http::StatusCode::INTERNAL_SERVER_ERROR,
                    &detail,
                )
            }
        }
    }

    fn body(&mut self, draft: &mut Draft) -> Result<(), Failure> {
        let RequestContext { tool, allowance, .. } = self.context;
        let expected = self.shapes.root().field(Location::Body.name());
        if expected.fills().is_empty() {
            return Ok(());
        }
        let whole = Trail::Field(&Trail::Root, BODY_ARGUMENT);
        let trail = if tool.layout.has_whole_body() { &whole } else { &Trail::Root };
        let Some(sent) = &draft.body else {
            draft.body = self.absent(&expected, self.written, trail)?;
            return Ok(());
        };
        let parsed = allowance.parse(sent)?;
        let mut edits = Edits::new(sent, allowance.max_bytes);
        self.value(&mut edits, parsed.root(), expected, self.written, trail)?;
        if let Some(filled) = edits.finish().map_err(|_| allowance.too_long())? {
            draft.body = Some(filled);
        }
        Ok(())
    }

    fn value(
        &mut self,
        edits: &mut Edits<'_>,
        value: Json<'_>,
        expected: Expected<'a>,
        covered: FillSet,
        trail: &Trail<'_>,
    ) -> Result<(), Failure> {
        if expected.fills().is_empty() {
            return Ok(());
        }
        if !self.context.allowance.effort.spend(expected.breadth() * (2 + value.entries().count()))
        {
            return Err(self.context.allowance.too_costly());
        }
        let uncovered = expected.fills().without(covered);
        match value.kind() {
            JsonType::Object => return self.object(edits, value, expected, covered, trail),
            JsonType::Null if !uncovered.is_empty() && expected.objects().any(requires_nothing) => {
                let advice = if self.may_add() {
                    "leave it out, or send an object"
                } else {
                    "send an object"
                };
                let message =
                    format!("cannot be null, because the server writes a field into it; {advice}");
                return Err(Failure::invalid_field(trail.to_string(), message));
            }
            JsonType::Null => self.note_gap(uncovered, trail),
            JsonType::Array if value.is_leaf() => self.note_gap(uncovered, trail),
            _ => {}
        }
        for (index, item) in value.items().enumerate() {
            self.value(edits, item, expected.item(index), covered, &Trail::Item(trail, index))?;
        }
        Ok(())
    }

    fn object(
        &mut self,
        edits: &mut Edits<'_>,
        object: Json<'_>,
        mut expected: Expected<'a>,
        covered: FillSet,
        trail: &Trail<'_>,
    ) -> Result<(), Failure> {
        // A fill is written if serde might take a branch that has it, however unlikely that is.
        expected.rule_out(object);
        let mut added = String::from("{");
        let covered = covered.with(self.own_fills(&mut added, &expected, Some(object))?);

        let depth = self.enclosing.len();
        self.enclosing.extend(expected.objects());
        for entry in object.entries().filter(|entry| !SCALARS.contains(entry.value.kind())) {
            let name = entry.name();
            self.value(
                edits,
                entry.value,
                expected.field(&name),
                covered,
                &Trail::Field(trail, &name),
            )?;
        }
        if !expected.fills().without(covered).is_empty() {
            expected.narrow_to(object);
            self.absent_fields(&mut added, &expected, Some(object), covered, trail)?;
            if object.is_leaf() {
                self.note_gap(expected.map_value().fills().without(covered), trail);
            }
        }
        self.enclosing.truncate(depth);
        if added.len() > 1 {
            edits.append(object, &added[1..]);
        }
        Ok(())
    }

    /// Writes the fills of the object itself into `added`, and gives them.
    fn own_fills(
        &mut self,
        added: &mut String,
        expected: &Expected<'a>,
        sent: Option<Json<'_>>,
    ) -> Result<FillSet, Failure> {
        let slots = self.shapes.slots();
        let all = || expected.objects().flat_map(|branch| &branch.slots).copied();
        let is_json = self
            .context
            .tool
            .layout
            .body
            .as_ref()
            .is_some_and(|body| body.encoding == Encoding::Json);
        let mut own = FillSet::default();
        for (position, index) in all().enumerate() {
            let slot = &slots[index];
            own = own.with(FillSet::of(slot.fill));
            // Several branches may have the field, each with a type of its own.
            let has_its_name = |other: &usize| slots[*other].name == slot.name;
            if all().take(position).any(|other| has_its_name(&other)) {
                continue;
            }
            let value_for = |other: usize| {
                if is_json { self.fitted[other].as_deref() } else { self.value_as_text(other) }
            };
            let value =
                all().filter(has_its_name).find_map(value_for).ok_or_else(|| self.misfit(index))?;
            if sent.is_some_and(|object| object.get(&slot.name).is_some()) {
                return Err(self.context.plan.checker.refuse(&slot.name));
            }
            push_key(added, &slot.name);
            for name in &slot.inner_names {
                added.push('{');
                push_key(added, name);
            }
            added.push_str(value);
            added.extend(slot.inner_names.iter().map(|_| '}'));
        }
        self.written = self.written.with(own);
        Ok(own)
    }

    fn absent_fields(
        &mut self,
        added: &mut String,
        expected: &Expected<'a>,
        sent: Option<Json<'_>>,
        covered: FillSet,
        trail: &Trail<'_>,
    ) -> Result<(), Failure> {
        for name in expected.field_names() {
            let field = expected.field(name);
            if field.fills().without(covered).is_empty()
                || sent.is_some_and(|object| object.get(name).is_some())
            {
                continue;
            }
            if let Some(object) = self.absent(&field, covered, &Trail::Field(trail, name))? {
                push_key(added, name);
                added.push_str(&object);
            }
        }
        Ok(())
    }

    /// The object that stands in for a value that was left out, if its fills need one.
    fn absent(
        &mut self,
        expected: &Expected<'a>,
        covered: FillSet,
        trail: &Trail<'_>,
    ) -> Result<Option<String>, Failure> {
        let uncovered = expected.fills().without(covered);
        let is_enclosing = |branch: &Branch| {
            self.enclosing.iter().any(|outer| have_the_same_fields(outer, branch))
        };
        if uncovered.is_empty()
            || !expected.objects().any(requires_nothing)
            || expected.objects().all(is_enclosing)
        {
            self.note_gap(uncovered, trail);
            return Ok(None);
        }
        if !self.context.allowance.effort.spend(64 * expected.breadth()) {
            return Err(self.context.allowance.too_costly());
        }
        let mut added = String::from("{");
        let covered = covered.with(self.own_fills(&mut added, expected, None)?);
        let depth = self.enclosing.len();
        self.enclosing.extend(expected.objects());
        self.absent_fields(&mut added, expected, None, covered, trail)?;
        self.enclosing.truncate(depth);
        if added.len() == 1 {
            self.note_gap(uncovered, trail);
            return Ok(None);
        }
        if !self.may_add()
            || expected.objects().count() > 1
            || expected.objects().any(has_own_default)
        {
            return Err(Failure::invalid_field(
                trail.to_string(),
                "is required, because the server writes a field into it",
            ));
        }
        Ok(Some(added + "}"))
    }

    /// An object that is added to an update would overwrite the stored one.
    fn may_add(&self) -> bool {
        ![Method::PATCH, Method::PUT].contains(self.context.tool.method())
    }

    fn note_gap(&mut self, fills: FillSet, trail: &Trail<'_>) {
        if !fills.is_empty() && self.gaps.iter().all(|(known, _)| *known != fills) {
            self.gaps.push((fills, trail.to_string()));
        }
    }
}

/// An object that is added would replace the default, and so lose what that says.
fn has_own_default(branch: &Branch) -> bool {
    let Some(Value::Object(default)) = branch.node.note("default") else { return false };
    let is_as_if_absent = |(name, value): (&String, &Value)| {
        let field = branch.node.object().field(name);
        field.is_none_or(|field| value == field.note("default").unwrap_or(&Value::Null))
    };
    !default.iter().all(is_as_if_absent)
}

fn requires_nothing(branch: &Branch) -> bool {
    !branch.fills.is_empty() && branch.fields.iter().all(|field| !field.is_required)
}

fn have_the_same_fields(left: &Branch, right: &Branch) -> bool {
    left.own_fills == right.own_fills
        && left
            .fields
            .iter()
            .map(|field| &field.name)
            .eq(right.fields.iter().map(|field| &field.name))
}
