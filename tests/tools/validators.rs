//! validator's and garde's rules: in the schema where they have a form there, and run in any case.

use axum::{Json, http::StatusCode};
use axum_valid::{Garde, Valid};
use serde_json::json;

use crate::app::{App, fields};

fn is_not_taken(name: &str) -> Result<(), validator::ValidationError> {
    if name == "root" {
        Err(validator::ValidationError::new("taken").with_message("is taken".into()))
    } else {
        Ok(())
    }
}

fn is_even(number: &u8, (): &()) -> garde::Result {
    if number.is_multiple_of(2) { Ok(()) } else { Err(garde::Error::new("must be even")) }
}

inputs! {
    #[derive(validator::Validate)]
    #[serde(rename_all = "camelCase")]
    struct Account {
        #[serde(default)]
        #[validate(length(min = 1, max = 8), custom(function = "is_not_taken"))]
        user_name: String,
        #[validate(email)]
        email: Option<String>,
        #[validate(range(min = 18, max = 120))]
        age: Option<u8>,
        #[validate(required)]
        team: Option<String>,
    }
    #[derive(garde::Validate)]
    #[serde(rename_all = "camelCase")]
    struct Crate {
        #[garde(length(min = 2))]
        label: String,
        #[garde(dive)]
        bottle_rows: Vec<Row>,
    }
    #[derive(garde::Validate)]
    #[serde(rename_all = "camelCase")]
    struct Row { #[garde(range(max = 12), custom(is_even))] bottle_count: u8 }
    struct Coded { #[schemars(regex(pattern = "^[A-Z]{3}$"))] code: String }
}

echo!(open_account(body: Valid<Json<Account>>));
echo!(pack(body: Garde<Json<Crate>>));
echo!(coded(body: Json<Coded>));

#[tokio::test]
async fn rules_appear_in_the_schema_and_a_non_empty_rule_makes_a_field_required() {
    let app = App::new(posts!(open_account, pack, coded)).await;
    let schema = app.schema("open_account").await;
    let expected = json!({
        "userName": { "type": "string", "minLength": 1, "maxLength": 8 },
        "email": { "type": "string", "format": "email" },
        "age": { "type": "integer", "minimum": 18, "maximum": 120 },
        "team": { "type": "string" },
    });
    assert_eq!(
        (&schema["properties"], &schema["required"]),
        (&expected, &json!(["team", "userName"]))
    );
    assert_eq!(app.schema("pack").await["properties"]["label"]["minLength"], 2);
    assert_eq!(app.schema("coded").await["properties"]["code"]["pattern"], "^[A-Z]{3}$");

    assert_eq!(
        app.invalid("open_account", r#"{"userName":"","email":"nobody","age":3,"team":"t"}"#).await,
        [
            "age: the value is less than the minimum of 18",
            r#"email: expected string (email), got the string "nobody""#,
            "userName: the value is shorter than 1 character"
        ]
    );
    assert_eq!(
        app.invalid("coded", r#"{"code":"abc"}"#).await,
        [r#"code: the value does not match "^[A-Z]{3}$""#]
    );
}

#[tokio::test]
async fn a_rule_without_a_schema_form_still_runs_and_names_its_field_as_published() {
    let app = App::new(posts!(open_account, pack)).await;
    let error = app.error("open_account", r#"{"userName":"root","team":"t"}"#, "bad_request").await;
    assert_eq!(fields(&error), ["userName: is taken"]);
    let error = app
        .error(
            "pack",
            r#"{"label":"ab","bottleRows":[{"bottleCount":2},{"bottleCount":3}]}"#,
            "bad_request",
        )
        .await;
    assert_eq!(fields(&error), ["bottleRows[1].bottleCount: must be even"]);
}

#[tokio::test]
async fn the_json_reports_of_validator_and_garde_name_their_fields_too() {
    /// Rejects as axum-valid does with its features `into_json` and `422`.
    #[sezzlee::tool]
    async fn account_report(Json(account): Json<Account>) -> impl axum::response::IntoResponse {
        (StatusCode::UNPROCESSABLE_ENTITY, Json(validator::Validate::validate(&account).err()))
    }

    /// The same for garde.
    #[sezzlee::tool]
    async fn crate_report(Json(body): Json<Crate>) -> impl axum::response::IntoResponse {
        (StatusCode::UNPROCESSABLE_ENTITY, Json(garde::Validate::validate(&body).err()))
    }

    let app = App::new(posts!(account_report, crate_report)).await;
    assert_eq!(
        app.invalid("account_report", r#"{"userName":"root","team":"t"}"#).await,
        ["userName: is taken"]
    );
    let problems =
        app.invalid("crate_report", r#"{"label":"ab","bottleRows":[{"bottleCount":3}]}"#).await;
    assert_eq!(problems, ["bottleRows[0].bottleCount: must be even"]);
}
