//! The methods with which a program writes a [`ToolSpec`].

use std::time::Duration;

use schemars::{JsonSchema, SchemaGenerator};

use super::{
    Confirm, FamilySpec, Fill, FillValue, Input, InputKind, ListStyle, MemberSource, TaskSupport,
    ToolKind, ToolSpec, WrittenType,
};

impl ToolSpec {
    /// A tool for whatever serves `route`, which is a method and a full path: `"GET /orders/{id}"`.
    ///
    /// Each capture is a string argument until [`path`](Self::path) gives it a type.
    #[track_caller]
    pub fn route(
        route: impl Into<String>,
        name: impl Into<String>,
        description: impl Into<String>,
    ) -> Self {
        let owner = format!("ToolSpec at {}", std::panic::Location::caller());
        Self { route: Some(route.into()), ..Self::new(owner, name.into(), description.into()) }
    }

    /// A tool for an operation of the server's OpenAPI document, which gives its route, schemas,
    /// name and description. `operation` is its id, or its method and path: `"GET /orders/{id}"`.
    #[cfg(feature = "openapi")]
    #[track_caller]
    pub fn operation(operation: impl Into<String>) -> Self {
        let (operation, caller) = (operation.into(), std::panic::Location::caller());
        let spec =
            Self::new(format!("ToolSpec of {operation} at {caller}"), String::new(), String::new());
        Self { operation: Some(super::OperationName::Written(operation)), ..spec }
    }

    /// Takes its schemas from the operation with this id, which must be on its route.
    #[cfg(feature = "openapi")]
    pub fn openapi(mut self, id: impl Into<String>) -> Self {
        self.operation = Some(super::OperationName::Written(id.into()));
        self
    }

    /// Replaces the name by which agents call it: 1 to 64 of `A-Za-z0-9_-./`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Sets the name that clients show to people.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = Some(title.into());
        self
    }

    /// Replaces the text by which agents choose it.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.description = description.into();
        self
    }

    /// Says whether it changes nothing.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.hints.read_only = Some(read_only);
        self
    }

    /// Says whether it may delete or overwrite data.
    pub fn destructive(mut self, destructive: bool) -> Self {
        self.hints.destructive = Some(destructive);
        self
    }

    /// Says whether repeating a call has no further effect.
    pub fn idempotent(mut self, idempotent: bool) -> Self {
        self.hints.idempotent = Some(idempotent);
        self
    }

    /// Says whether it reaches systems outside the app.
    pub fn open_world(mut self, open_world: bool) -> Self {
        self.hints.open_world = Some(open_world);
        self
    }

    /// Adds tags, which filter and rank a search.
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Adds keywords, which only rank a search.
    pub fn keywords(mut self, keywords: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.keywords.extend(keywords.into_iter().map(Into::into));
        self
    }

    /// Sets the description of an argument.
    pub fn describe(mut self, argument: impl Into<String>, description: impl Into<String>) -> Self {
        self.described.push((argument.into(), description.into()));
        self
    }

    /// Makes an argument required.
    pub fn require(mut self, argument: impl Into<String>) -> Self {
        self.required.push(argument.into());
        self
    }

    /// Keeps a field unpublished, and refuses a call that sends it.
    pub fn hide(mut self, field: impl Into<String>) -> Self {
        self.hide.push(field.into());
        self
    }

    /// Hides a field, and has the server write it from a [`claim`](crate::spec::claim) or a literal.
    pub fn fill(mut self, field: impl Into<String>, value: impl Into<FillValue>) -> Self {
        self.fills.push(Fill { field: field.into(), origin: value.into().0 });
        self
    }

    /// Removes a field from the output schema and from results.
    pub fn hide_output(mut self, field: impl Into<String>) -> Self {
        self.hide_output.push(field.into());
        self
    }

    /// Keeps this field of the result, and none that is not named so.
    pub fn show_output(mut self, field: impl Into<String>) -> Self {
        self.show_output.push(field.into());
        self
    }

    /// Shows this header of the response to the agent.
    pub fn show_header(mut self, name: impl AsRef<str>) -> Self {
        self.show_headers.push(name.as_ref().to_owned());
        self
    }

    /// Applies the names of `hide`, `fill` and `hide_output` as written, where no schema shows them.
    pub fn unchecked_names(mut self, unchecked_names: bool) -> Self {
        self.unchecked_names = unchecked_names;
        self
    }

    /// Adds an optional string argument that is sent as this header.
    pub fn header(mut self, name: impl AsRef<str>) -> Self {
        self.headers.push(name.as_ref().to_owned());
        self
    }

    /// Adds an optional string argument that is sent as this cookie.
    pub fn cookie(mut self, name: impl Into<String>) -> Self {
        self.cookies.push(name.into());
        self
    }

    /// Types the route's captures as `Path<T>` would.
    pub fn path<T: JsonSchema>(mut self) -> Self {
        self.path = Some(SchemaGenerator::subschema_for::<T>);
        self
    }

    /// Adds the fields of `T` as arguments that are sent in the query.
    pub fn query<T: JsonSchema>(mut self) -> Self {
        let kind = InputKind::Query(ListStyle::RepeatedName);
        self.inputs.push(Input {
            kind,
            optional: false,
            schema: Some(SchemaGenerator::subschema_for::<T>),
            trial: None,
        });
        self
    }

    /// Sets the type of the body, which is JSON unless [`input`](Self::input) names a form. `()`
    /// means none.
    pub fn body<T: JsonSchema>(mut self) -> Self {
        self.body = written::<T>();
        self
    }

    /// Sets the type of the JSON result, from which the output schema is made. `()` means none.
    pub fn output<T: JsonSchema>(mut self) -> Self {
        self.output = written::<T>();
        self
    }

    /// Adds OAuth scopes, all of which a caller must have.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Has a person approve each call: `true`, or a question such as `"Cancel order {id}?"`.
    pub fn confirm(mut self, confirm: impl Into<Confirm>) -> Self {
        self.confirm = confirm.into();
        self
    }

    /// Lets a client run it as a task: `true`, or [`TaskSupport::Required`].
    pub fn task(mut self, task: impl Into<TaskSupport>) -> Self {
        self.task = task.into();
        self
    }

    /// Makes it a resource in place of a tool. The variables of `uri`, such as `orders://{id}`, are
    /// its arguments.
    pub fn resource(mut self, uri: impl Into<String>) -> Self {
        (self.kind, self.uri) = (ToolKind::Resource, Some(uri.into()));
        self
    }

    /// Sets the media type under which a resource is listed.
    pub fn media_type(mut self, media_type: impl Into<String>) -> Self {
        self.media_type = Some(media_type.into());
        self
    }

    /// Makes it a prompt in place of a tool.
    pub fn prompt(mut self) -> Self {
        (self.kind, self.uri) = (ToolKind::Prompt, None);
        self
    }

    /// Lists it directly even under `Listing::Search`.
    pub fn pinned(mut self, pinned: bool) -> Self {
        self.pinned = pinned;
        self
    }

    /// Offers it over A2A as well.
    pub fn skill(mut self, skill: bool) -> Self {
        self.skill = skill;
        self
    }

    /// Sets its own deadline.
    pub fn timeout_ms(mut self, milliseconds: u64) -> Self {
        self.timeout = Some(Duration::from_millis(milliseconds));
        self
    }

    /// Sets its own limit on the size of a result.
    pub fn max_result_bytes(mut self, bytes: usize) -> Self {
        self.max_result_bytes = Some(bytes);
        self
    }

    /// Publishes one tool for each member of the builder's `source`, in place of this one. The
    /// server writes each member's key into the path or query `parameter`.
    pub fn family(mut self, parameter: impl Into<String>, source: impl Into<String>) -> Self {
        let members = MemberSource::Named(source.into());
        self.family =
            Some(FamilySpec { parameter: parameter.into(), prefix: String::new(), members });
        self
    }
}

fn written<T: JsonSchema>() -> WrittenType {
    if T::schema_id() == <()>::schema_id() {
        return WrittenType::Nothing;
    }
    WrittenType::Type(SchemaGenerator::subschema_for::<T>)
}
