use serde_json::{Value, json};
use sezzlee::{Caller, claim};

use super::{document, it, reference, remote, serve};
use crate::app::{App, assert_mentions, build_error};

fn with_parameters(path: &str, parameters: Value) -> Value {
    document(
        path,
        json!({ "parameters": parameters }),
        json!({ "Size": { "type": "integer", "maximum": 9 } }),
    )
}

async fn styled(location: &str, style: &str, explode: bool) -> App {
    let schema =
        json!({ "anyOf": [{ "type": "string" }, { "type": "array" }, { "type": "object" }] });
    let parameter = json!({ "name": "c", "in": location, "style": style, "explode": explode, "schema": schema });
    serve(&with_parameters(if location == "path" { "/it/{c}" } else { "/it" }, json!([parameter])))
        .await
}

#[tokio::test]
async fn each_style_writes_a_text_a_list_and_an_object_as_the_specification_does() {
    let values = [r#"{"c":"a b"}"#, r#"{"c":["x","y"]}"#, r#"{"c":{"R":1,"G":2}}"#];
    let cases = [
        ("path", "simple", false, ["/a%20b", "/x,y", "/R,1,G,2"]),
        ("path", "simple", true, ["/a%20b", "/x,y", "/R=1,G=2"]),
        ("path", "label", false, ["/.a%20b", "/.x,y", "/.R,1,G,2"]),
        ("path", "label", true, ["/.a%20b", "/.x.y", "/.R=1.G=2"]),
        ("path", "matrix", false, ["/;c=a%20b", "/;c=x,y", "/;c=R,1,G,2"]),
        ("path", "matrix", true, ["/;c=a%20b", "/;c=x;c=y", "/;R=1;G=2"]),
        ("query", "form", false, ["?c=a%20b", "?c=x,y", "?c=R,1,G,2"]),
        ("query", "form", true, ["?c=a%20b", "?c=x&c=y", "?R=1&G=2"]),
        ("query", "spaceDelimited", false, ["?c=a%20b", "?c=x%20y", "?c=R%201%20G%202"]),
        ("query", "pipeDelimited", false, ["?c=a%20b", "?c=x%7Cy", "?c=R%7C1%7CG%7C2"]),
        (
            "query",
            "deepObject",
            true,
            ["?c=a%20b", "?c%5B0%5D=x&c%5B1%5D=y", "?c%5BR%5D=1&c%5BG%5D=2"],
        ),
        ("header", "simple", false, ["\nc: a b", "\nc: x,y", "\nc: R,1,G,2"]),
        ("header", "simple", true, ["\nc: a b", "\nc: x,y", "\nc: R=1,G=2"]),
        ("cookie", "form", false, ["\ncookie: c=a%20b", "\ncookie: c=x,y", "\ncookie: c=R,1,G,2"]),
    ];
    for (location, style, explode, expected) in cases {
        let app = styled(location, style, explode).await;
        for (arguments, expected) in values.into_iter().zip(expected) {
            assert_eq!(
                app.text("it", arguments).await,
                format!("POST /it{expected}"),
                "{style} {explode}"
            );
        }
    }
}

#[tokio::test]
async fn a_value_that_would_arrive_as_another_is_refused() {
    let cases = [
        ("query", "form", false, r#"["a,b"]"#, "between them"),
        ("query", "form", false, "[]", "empty list"),
        ("query", "form", false, r#"[["a"]]"#, "nested"),
        ("query", "pipeDelimited", false, r#"["a|b"]"#, "between them"),
        ("query", "deepObject", true, r#"{"a][b":1}"#, "`[`"),
        ("query", "deepObject", true, r#"{"a":[]}"#, "empty list"),
        ("query", "deepObject", true, r#"{"a":null}"#, "null"),
        ("query", "form", true, r#"{"access_token":"x"}"#, "another parameter"),
        ("path", "matrix", true, r#"["a;admin=1"]"#, "between them"),
        ("path", "label", false, r#"".""#, "segment"),
        ("cookie", "form", true, r#"{"session":"x"}"#, "cookies"),
        ("header", "simple", false, r#"["a\nb"]"#, "line breaks"),
    ];
    for (location, style, explode, value, reason) in cases {
        let app = styled(location, style, explode).await;
        assert_mentions(
            app.invalid("it", &format!(r#"{{"c":{value}}}"#)).await.concat(),
            &[reason],
        );
    }
}

#[tokio::test]
async fn a_parameter_is_typed_described_and_coerced() {
    let filter = json!({ "type": "object", "properties": { "size": reference("Size") } });
    let app = serve(&with_parameters(
        "/it/{id}",
        json!([
            { "name": "n", "in": "query", "required": true, "description": "How many.", "example": 3, "schema": reference("Size") },
            { "name": "old", "in": "query", "deprecated": true, "schema": { "type": "string", "nullable": true } },
            { "name": "where", "in": "query", "content": { "application/json": { "schema": filter } } },
        ]),
    ))
    .await;

    let schema = app.schema("it").await;
    assert_eq!(schema["required"], json!(["id", "n"]));
    assert_eq!(
        schema["properties"]["n"],
        json!({ "type": "integer", "maximum": 9, "description": "How many.", "examples": [3] })
    );
    assert_eq!(schema["properties"]["old"], json!({ "type": "string", "deprecated": true }));
    assert_eq!(
        app.text("it", r#"{"id":"a","n":"2","old":null,"where":"{\"size\":1}"}"#).await,
        "POST /it/a?n=2&where=%7B%22size%22%3A1%7D"
    );
    assert_mentions(
        app.invalid("it", r#"{"id":"a","n":1,"where":{"size":10}}"#).await.concat(),
        &["where.size"],
    );
}

#[tokio::test]
async fn a_credential_is_never_an_argument_but_can_be_filled() {
    let names = [
        ("header", "Authorization"),
        ("header", "X-Shop"),
        ("header", "X-Real-IP"),
        ("header", "Accept"),
        ("query", "key"),
        ("query", "api_key"),
        ("cookie", "JSESSIONID"),
        ("query", "q"),
    ];
    let parameters =
        names.map(|(location, name)| json!({ "name": name, "in": location, "required": true }));
    let mut document = with_parameters("/it", json!(parameters));
    document["components"]["securitySchemes"] = json!({
        "a": { "type": "apiKey", "in": "header", "name": "x-shop" },
        "b": { "type": "apiKey", "in": "query", "name": "key" },
    });
    assert_eq!(serve(&document).await.argument_names("it").await, ["q"]);

    let app = App::built(remote(&document).tool(it().fill("key", "k"))).await;
    assert_eq!(app.text("it", r#"{"q":"a"}"#).await, "POST /it?q=a&key=k");
}

#[tokio::test]
async fn a_fill_inside_an_object_of_the_query_is_written_or_fails_the_build() {
    let filter = json!({ "type": "object", "properties": { "tenant": { "type": "string" }, "q": { "type": "string" } } });
    let parameter =
        |style| json!([{ "name": "f", "in": "query", "style": style, "schema": filter }]);
    let spec = || it().fill("tenant", claim("tenant"));
    for (style, expected) in [("deepObject", "f%5Btenant%5D=north"), ("form", "tenant=north")] {
        let app = App::built(remote(&with_parameters("/it", parameter(style))).tool(spec())).await;
        let app = app.as_caller(Caller::new("clerk").with_claim("tenant", "north"));
        assert_eq!(app.text("it", "{}").await, format!("POST /it?{expected}"));
        app.error("it", r#"{"f":{"tenant":"south"}}"#, "unknown_argument").await;
    }
    let builder = remote(&with_parameters("/it", parameter("pipeDelimited"))).tool(spec());
    assert_mentions(build_error(builder).await, &["cannot write into its parameter `f`"]);
}

#[tokio::test]
async fn an_operation_overrides_the_parameters_of_its_path() {
    let mut document = with_parameters(
        "/it",
        json!([{ "name": "n", "in": "query", "schema": { "type": "boolean" } }]),
    );
    document["components"]["parameters"] = json!({ "m": { "name": "m", "in": "query" } });
    document["paths"]["/it"]["parameters"] = json!([{ "name": "n", "in": "query", "required": true }, { "$ref": "#/components/parameters/m" }]);
    let app = serve(&document).await;
    assert_eq!(app.argument_names("it").await, ["m", "n"]);
    assert_eq!(app.schema("it").await["properties"]["n"]["type"], "boolean");
    assert_eq!(app.text("it", "{}").await, "POST /it");
}

#[tokio::test]
async fn a_path_parameter_that_the_path_lacks_is_not_guessed_to_be_in_the_query() {
    let document = with_parameters("/it", json!([{ "name": "state", "in": "path" }]));
    assert_mentions(
        build_error(remote(&document).tool(it())).await,
        &["operation_unresolved", "parameter_in = Query"],
    );
}

#[tokio::test]
async fn a_missing_type_is_a_string_in_the_path_and_is_not_guessed_elsewhere() {
    let parameter =
        |location| json!([{ "name": "id", "in": location, "schema": reference("Missing") }]);
    let app = serve(&with_parameters("/it/{id}", parameter("path"))).await;
    assert_eq!(app.text("it", r#"{"id":"a"}"#).await, "POST /it/a");
    let builder = remote(&with_parameters("/it", parameter("query"))).tool(it());
    assert_mentions(build_error(builder).await, &["components(schemas(..))"]);
}

#[tokio::test]
async fn an_object_cannot_write_a_key_of_another_parameter() {
    let user = json!({ "properties": { "role": { "type": "string" } } });
    let any = json!({ "type": "object" });
    let document = with_parameters(
        "/it",
        json!([
            { "name": "user", "in": "query", "schema": user },
            { "name": "o", "in": "query", "schema": any },
            { "name": "f", "in": "query", "style": "deepObject", "schema": any },
            { "name": "f[tenant]", "in": "query" },
        ]),
    );
    let app =
        App::built(remote(&document).tool(it().fill("user.role", "user").fill("f[tenant]", "own")))
            .await;
    for arguments in [
        r#"{"o":{"role":"x"}}"#,
        r#"{"f":{"tenant":"x"}}"#,
        r#"{"o":{"f[tenant]":"x"}}"#,
        r#"{"o":{"apiKey":"x"}}"#,
    ] {
        assert!(app.call("it", arguments).await.is_error(), "{arguments}");
    }
    assert_mentions(
        app.text("it", r#"{"o":{"a":1},"f":{"role":2}}"#).await,
        &["a=1", "f%5Brole%5D=2", "role=user"],
    );
}

#[tokio::test]
async fn a_fill_of_a_key_goes_where_its_scheme_says() {
    let cookies = ["sidebar", "author", "jwt", "connect.sid"]
        .map(|name| json!({ "name": name, "in": "cookie" }));
    let mut document = with_parameters("/it", json!(cookies));
    document["components"]["securitySchemes"] =
        json!({ "a": { "type": "apiKey", "in": "header", "name": "X-Key" } });
    let app = App::built(remote(&document).tool(it().fill("X-Key", "k"))).await;
    assert_eq!(app.argument_names("it").await, ["author", "sidebar"]);
    assert_eq!(app.text("it", "{}").await, "POST /it\nx-key: k");
}
