//! The type-level questions that the attributes' expansion asks about a signature.
//!
//! `Probe::<T>::X` is the inherent constant where its bounds hold, and [`Fallback`]'s otherwise.
//! That lets the compiler, not the macro, decide what a parameter is, and keeps a declaration
//! constant data.

use std::{any::TypeId, marker::PhantomData};

use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, de::DeserializeOwned};

pub use super::body_probe::{Hint, reads_body};
use super::{
    Parameter, ToolContext, ToolInput, ToolOutput,
    extractors::{BodySlot, Data, Extractor, FormSlot, PathSlot, QuerySlot},
    trial,
};
use crate::{
    schema::SchemaFn,
    spec::{Encoding, Input, InputKind, Trial, WrittenType},
};

pub struct Probe<T: ?Sized>(PhantomData<T>);

/// A parameter that carries arguments.
pub struct Arguments<Slot, E>(PhantomData<(Slot, E)>);

/// A parameter that does not.
pub struct Context;

/// Stands in for what the expansion cannot name, such as an `impl Trait`. It has no schema.
pub struct Unknown;

pub trait Fallback {
    const ROLE: Context = Context;
    const KIND: Option<InputKind> = None;
    const PATH_TUPLE_LEN: Option<usize> = None;
    const IS_CONTEXT: bool = false;
    const IS_DATA: bool = false;
    const QUERY_TYPE: Option<(SchemaFn, Option<Trial>)> = None;
    const BODY_TRIAL: Option<Trial> = None;
    const JSON_TRIAL: Option<Trial> = None;
    const QUERY_TRIAL: Option<Trial> = None;
    const OUTPUT: WrittenType = WrittenType::Unwritten;
    const TYPED_PATH: Option<SchemaFn> = None;
}

impl<T: ?Sized> Fallback for Probe<T> {}

impl<T: ToolInput> Probe<T> {
    pub const ROLE: Arguments<<T::Like as Extractor>::Slot, T::Like> = Arguments(PhantomData);
    pub const KIND: Option<InputKind> = Some(<T::Like as Extractor>::KIND);
}

impl<T: ToolInput<Like: Extractor<Slot = PathSlot, Data: Tuple>>> Probe<T> {
    pub const PATH_TUPLE_LEN: Option<usize> = Some(<<T::Like as Extractor>::Data as Tuple>::LEN);
}

impl<T: ToolContext> Probe<T> {
    pub const IS_CONTEXT: bool = true;
}

// Lifetimes do not take part in choosing a constant, so with `DeserializeOwned` a type that holds a
// `&str` would be a compile error rather than a "no".
impl<T: Deserialize<'static> + JsonSchema> Probe<T> {
    pub const IS_DATA: bool = true;
}

impl<T: DeserializeOwned> Probe<T> {
    pub const JSON_TRIAL: Option<Trial> = Some(trial::of_json::<T>);
    pub const QUERY_TRIAL: Option<Trial> = Some(trial::of_query::<T>);
}

impl<T: ToolInput<Like: Extractor<Slot = QuerySlot, Data: DeserializeOwned + JsonSchema>>>
    Probe<T>
{
    pub const QUERY_TYPE: Option<(SchemaFn, Option<Trial>)> = Some((
        SchemaGenerator::subschema_for::<Data<T>>,
        trial::of_text::<Data<T>>(<T::Like as Extractor>::KIND),
    ));
}

impl<T: ToolInput<Like: Extractor<Slot = BodySlot, Data: DeserializeOwned>>> Probe<T> {
    pub const BODY_TRIAL: Option<Trial> = match <T::Like as Extractor>::KIND {
        InputKind::Body(Encoding::Json) => Some(trial::of_json::<Data<T>>),
        _ => None,
    };
}

impl<T: ToolOutput<Data: JsonSchema>> Probe<T> {
    pub const OUTPUT: WrittenType = WrittenType::Type(SchemaGenerator::subschema_for::<T::Data>);
}

#[cfg(feature = "axum-extra")]
impl<T: axum_extra::routing::TypedPath + JsonSchema> Probe<T> {
    pub const TYPED_PATH: Option<SchemaFn> = Some(SchemaGenerator::subschema_for::<T>);
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is part of a tool, so it needs a JSON Schema",
    label = "`{Self}` does not implement `JsonSchema`",
    note = "add `#[derive(schemars::JsonSchema)]` to it, or to the type inside it that lacks it",
    note = "sezzlee needs the trait of schemars 1; a derive of schemars 0.8 does not count. If the app has an OpenAPI document, use the key `openapi`",
    note = "for another crate's type, turn on its feature of schemars (`uuid1`, `chrono04`), or name a stand-in with `path = T`, `query = T` or `body = T`"
)]
pub trait HasSchema {
    const SCHEMA: SchemaFn;
}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema> HasSchema for T {
    const SCHEMA: SchemaFn = SchemaGenerator::subschema_for::<T>;
}

/// What a parameter's types must provide. A flag is set where the attribute stands in for that
/// slot's type, which then needs nothing.
///
/// No impl has bounds: they are all on [`parameter`], so that an error names none of this machinery.
pub trait Describe<const PATH: bool, const QUERY: bool, const BODY: bool> {
    /// The type that needs a schema, or `()`.
    type Data;
    /// The type that is read from a query string or a form, or `()`.
    type Queried;
    const NEEDS: Option<Needs>;
}

#[derive(Clone, Copy)]
pub struct Needs {
    kind: InputKind,
    optional: bool,
    schema: bool,
}

pub struct Described<Data, Queried>(Option<Needs>, PhantomData<fn(Data, Queried)>);

impl<const P: bool, const Q: bool, const B: bool> Describe<P, Q, B> for Context {
    type Data = ();
    type Queried = ();
    const NEEDS: Option<Needs> = None;
}

macro_rules! describe {
    ($slot:ty, [$($free:ident),*], <$($own:tt),*>, <$($replaced:tt),*>, $queried:ty) => {
        describe!(@ $slot, [$($free),*], <$($own),*>, E::Data, $queried, true);
        describe!(@ $slot, [$($free),*], <$($replaced),*>, (), (), false);
    };
    (@ $slot:ty, [$($free:ident),*], <$($flag:tt),*>, $data:ty, $queried:ty, $schema:literal) => {
        impl<E: Extractor, $(const $free: bool),*> Describe<$($flag),*> for Arguments<$slot, E> {
            type Data = $data;
            type Queried = $queried;
            const NEEDS: Option<Needs> =
                Some(Needs { kind: E::KIND, optional: E::OPTIONAL, schema: $schema });
        }
    };
}

describe!(PathSlot, [Q, B], <false, Q, B>, <true, Q, B>, ());
describe!(QuerySlot, [P, B], <P, false, B>, <P, true, B>, E::Data);
describe!(FormSlot, [P, Q], <P, Q, false>, <P, Q, true>, E::Data);
describe!(BodySlot, [P, Q], <P, Q, false>, <P, Q, true>, ());

pub const fn describe<const P: bool, const Q: bool, const B: bool, Role: Describe<P, Q, B>>(
    _: &Role,
) -> Described<Role::Data, Role::Queried> {
    Described(Role::NEEDS, PhantomData)
}

/// `holds_data` is whether the type, `written` so, is or wraps what an extractor would read.
pub const fn parameter<T: HasSchema, Q: DeserializeOwned>(
    described: Described<T, Q>,
    typed_path: Option<SchemaFn>,
    holds_data: bool,
    written: &'static str,
) -> Parameter {
    match described.0 {
        Some(Needs { kind, optional, schema: true }) => Parameter::Input(Input {
            kind,
            optional,
            schema: Some(T::SCHEMA),
            trial: trial::of_text::<Q>(kind),
        }),
        Some(Needs { kind, optional, .. }) => {
            Parameter::Input(Input { kind, optional, schema: None, trial: None })
        }
        None if typed_path.is_some() => Parameter::Input(Input {
            kind: InputKind::Path,
            optional: false,
            schema: typed_path,
            trial: None,
        }),
        None if holds_data => Parameter::Unexplained(written),
        None => Parameter::Context,
    }
}

/// Beside `query = T`, a real `Query` needs no schema, but keeps the one that it has.
pub const fn with_query_type(
    parameter: Parameter,
    own: Option<(SchemaFn, Option<Trial>)>,
) -> Parameter {
    match (parameter, own) {
        (Parameter::Input(input), Some((schema, trial))) => {
            Parameter::Input(Input { schema: Some(schema), trial, ..input })
        }
        _ => parameter,
    }
}

pub const fn schema_of<T: HasSchema>() -> SchemaFn {
    T::SCHEMA
}

pub const fn handler_id<H: 'static>(_: &H) -> fn() -> TypeId {
    TypeId::of::<H>
}

// A `const fn` has no iterators or closures, hence the recursion and the macro.
macro_rules! has_kind {
    ($name:ident, $kind:pat) => {
        pub const fn $name(kinds: &[Option<InputKind>]) -> bool {
            match kinds {
                [] => false,
                [first, rest @ ..] => matches!(first, Some($kind)) || $name(rest),
            }
        }
    };
}

has_kind!(has_path, InputKind::Path);
has_kind!(has_query, InputKind::Query(_));
has_kind!(has_body, InputKind::Body(_));
has_kind!(has_json, InputKind::Body(Encoding::Json));

pub const fn all_fit(tuple_lens: &[Option<usize>], captures: usize) -> bool {
    match tuple_lens {
        [] => true,
        [Some(len), ..] if *len != captures => false,
        [_, rest @ ..] => all_fit(rest, captures),
    }
}

pub trait Tuple {
    const LEN: usize;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> Tuple for ($first, $($rest,)*) {
            const LEN: usize = [stringify!($first), $(stringify!($rest)),*].len();
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P);
