//! Asking whether a type consumes the request body under *any* state type.
//!
//! The attribute cannot see the router's state, and `T: FromRequest<_>` is a compile error where
//! several states would do. So the question goes to type inference, which need not pick one:
//!
//! ```text
//! const fn ask<X: Hint<u8>>() -> bool { reads_body::<T, X, _, _, _>(0, 0) }
//! ```
//!
//! If `T` cannot be `FromRequest`, only the first impl of [`Candidate`] is left. It is chosen at
//! once, and the caller's bound `X: Hint<u8>` makes the answer a `u8`. Otherwise nothing is chosen
//! until both literals have fallen back to `i32`, which the first impl admits too.

use std::marker::PhantomData;

use axum::extract::FromRequest;

pub struct BodyProbe<T, X>(PhantomData<(T, X)>);

pub trait Hint<Answer> {}

impl<X> Hint<i32> for X {}
impl Hint<u8> for () {}

pub trait Candidate<Choice, Answer, State> {}

impl<T, X: Hint<Answer>, Answer> Candidate<i32, Answer, ()> for BodyProbe<T, X> {}
impl<T: FromRequest<State>, X, Answer, State> Candidate<u16, Answer, State> for BodyProbe<T, X> {}

pub const fn reads_body<T, X, Choice: Copy, Answer: Copy, State>(_: Choice, _: Answer) -> bool
where
    BodyProbe<T, X>: Candidate<Choice, Answer, State>,
{
    size_of::<Answer>() != size_of::<u8>()
}
