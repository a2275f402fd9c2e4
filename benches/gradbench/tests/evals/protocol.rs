//! The messages around an evaluation.

use crate::{ask, output, respond};
use serde_json::json;

#[test]
fn hello_squares_and_doubles() {
    assert_eq!(output("hello", "square", &json!(3.0)), 9.0);
    assert_eq!(output("hello", "double", &json!(3.0)), 6.0);
}

#[test]
fn every_message_is_answered_under_its_id() {
    assert_eq!(ask(&json!({ "id": 1, "kind": "start" })), json!({ "id": 1, "tool": "dxir" }));
    assert_eq!(ask(&json!({ "id": 2, "kind": "analysis", "of": 1 })), json!({ "id": 2 }));
    let define = |module| ask(&json!({ "id": 3, "kind": "define", "module": module }));
    assert_eq!(define("gmm"), json!({ "id": 3, "success": true }));
    assert_eq!(define("other")["success"], false);
}

#[test]
fn a_function_runs_as_often_and_as_long_as_asked() {
    let timings = |runs: usize, seconds: f64| {
        let input = json!({ "x": [1.0], "min_runs": runs, "min_seconds": seconds });
        let timings = respond("lse", "primal", &input)["timings"].as_array().unwrap().clone();
        Vec::from_iter(timings.iter().map(|timing| timing["nanoseconds"].as_u64().unwrap()))
    };
    assert_eq!(timings(5, 0.0).len(), 5);
    assert!(timings(1, 1e-3).iter().sum::<u64>() >= 1_000_000);
}

#[test]
fn a_bad_request_is_answered_with_its_cause() {
    let error = |function, input| respond("det", function, &input)["error"].to_string();
    assert!(error("other", json!({ "A": [1.0], "ell": 1 })).contains("no function `other`"));
    assert!(error("primal", json!({ "A": [1.0] })).contains("missing field `ell`"));
    assert!(error("gradient", json!({ "A": [1.0], "ell": 3 })).contains("index out of bounds"));
}
