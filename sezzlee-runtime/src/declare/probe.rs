//! The type-level questions that the attributes' expansion asks about a signature.
//!
//! `Probe::<T>::X` is the inherent constant where its bounds hold, and [`Fallback`]'s otherwise.
//! That lets the compiler, not the macro, decide what a parameter is, and keeps a declaration
//! constant data.

use std::{any::TypeId, marker::PhantomData};

use axum::{
    extract::{FromRequest, Query},
    http::Uri,
};
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::{
    Encoding, Input, InputKind, SchemaFn, ToolInput, ToolOutput,
    extractors::{BodySlot, Extractor, FormSlot, PathSlot, QuerySlot},
};

pub struct Probe<T: ?Sized>(PhantomData<T>);

/// A parameter that carries arguments.
pub struct Arguments<Slot, E>(PhantomData<(Slot, E)>);

/// A parameter that does not.
pub struct Context;

pub trait Fallback {
    const ROLE: Context = Context;
    const KIND: Option<InputKind> = None;
    const PATH_TUPLE_LEN: Option<usize> = None;
    const READS_BODY: bool = false;
    const OUTPUT: Option<SchemaFn> = None;
}

impl<T: ?Sized> Fallback for Probe<T> {}

impl<T: ToolInput> Probe<T> {
    pub const ROLE: Arguments<<T::Like as Extractor>::Slot, T::Like> = Arguments(PhantomData);
    pub const KIND: Option<InputKind> = Some(<T::Like as Extractor>::KIND);
}

impl<T: ToolInput<Like: Extractor<Slot = PathSlot, Data: Tuple>>> Probe<T> {
    pub const PATH_TUPLE_LEN: Option<usize> = Some(<<T::Like as Extractor>::Data as Tuple>::LEN);
}

impl<T: FromRequest<()>> Probe<T> {
    pub const READS_BODY: bool = true;
}

impl<T: ToolOutput<Data: JsonSchema>> Probe<T> {
    pub const OUTPUT: Option<SchemaFn> = Some(SchemaGenerator::subschema_for::<T::Data>);
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is part of a tool, so it needs a JSON Schema",
    label = "`{Self}` does not implement `JsonSchema`",
    note = "add `#[derive(schemars::JsonSchema)]` to it, or name a type that has it with `path = T`, `query = T` or `body = T`"
)]
pub trait HasSchema {
    const SCHEMA: SchemaFn;
}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema> HasSchema for T {
    const SCHEMA: SchemaFn = SchemaGenerator::subschema_for::<T>;
}

/// Describes a parameter. A flag is set where the attribute stands in for that slot's type, which
/// then needs no schema.
pub trait Describe<const PATH: bool, const QUERY: bool, const BODY: bool> {
    const INPUT: Option<Input>;
}

impl<const P: bool, const Q: bool, const B: bool> Describe<P, Q, B> for Context {
    const INPUT: Option<Input> = None;
}

macro_rules! describe {
    ($slot:ty, [$($free:ident),*], <$($own:tt),*>, <$($replaced:tt),*>, $try_query:expr $(, $bound:path)?) => {
        impl<E: Extractor, $(const $free: bool),*> Describe<$($own),*> for Arguments<$slot, E>
        where
            E::Data: HasSchema $(+ $bound)?,
        {
            const INPUT: Option<Input> = input::<E>(Some(<E::Data as HasSchema>::SCHEMA), $try_query);
        }

        impl<E: Extractor, $(const $free: bool),*> Describe<$($replaced),*> for Arguments<$slot, E> {
            const INPUT: Option<Input> = input::<E>(None, None);
        }
    };
}

describe!(PathSlot, [Q, B], <false, Q, B>, <true, Q, B>, None);
describe!(QuerySlot, [P, B], <P, false, B>, <P, true, B>, Some(try_query::<E::Data>), DeserializeOwned);
describe!(FormSlot, [P, Q], <P, Q, false>, <P, Q, true>, Some(try_query::<E::Data>), DeserializeOwned);
describe!(BodySlot, [P, Q], <P, Q, false>, <P, Q, true>, None);

const fn input<E: Extractor>(
    schema: Option<SchemaFn>,
    try_query: Option<fn(&str) -> Option<String>>,
) -> Option<Input> {
    Some(Input { kind: E::KIND, optional: E::OPTIONAL, schema, try_query })
}

fn try_query<T: DeserializeOwned>(query: &str) -> Option<String> {
    let uri = Uri::try_from(format!("/?{query}")).ok()?;
    Query::<T>::try_from_uri(&uri).err().map(|rejection| rejection.body_text())
}

pub const fn describe<const P: bool, const Q: bool, const B: bool, Role: Describe<P, Q, B>>(
    _: &Role,
) -> Option<Input> {
    Role::INPUT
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

tuples!(A B C D E F G H I J K L);
