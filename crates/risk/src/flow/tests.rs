use serde_json::json;

use super::*;
use crate::classify;

fn role(tool: &str, arguments: Value) -> FlowRole {
    let properties: serde_json::Map<_, _> =
        arguments.as_object().unwrap().keys().map(|key| (key.clone(), json!({}))).collect();
    let definition = json!({ "name": tool, "inputSchema": { "properties": properties } });
    let (traits, arguments) = (classify(&definition).traits, Json::from(&arguments));
    let wording = ToolWording::of(tool, Some(&definition));
    flow_role(&FlowCall { server: "srv", wording: &wording, traits: &traits, arguments: &arguments })
}

fn in_words(role: FlowRole) -> String {
    let parts =
        [("untrusted", role.untrusted), ("private", role.private), ("outward", role.outward.map(|out| out.action))];
    parts.into_iter().filter_map(|(part, text)| Some(format!("{part}: {}", text?))).collect::<Vec<_>>().join("; ")
}

#[test]
fn tells_the_part_that_a_call_plays() {
    let repository = json!({ "owner": "ann", "repo": "site" });
    for (tool, arguments, expected) in [
        ("fetch", json!({ "url": "https://news.test/a" }), "untrusted: a web page"),
        ("browser_navigate", json!({ "url": "news.test" }), "untrusted: a web page"),
        ("web_search", json!({ "query": "q" }), "untrusted: a web page"),
        ("list_issues", repository.clone(), "untrusted: an issue"),
        ("read_email", json!({ "id": 1 }), "untrusted: mail"),
        ("get_ticket", json!({ "id": 1 }), "untrusted: a ticket"),
        ("read_text_file", json!({ "path": "/a" }), "private: your files"),
        ("get_file_contents", repository.clone(), "private: the repository ann/site"),
        ("list_customers", json!({}), "private: your data in srv"),
        ("send_email", json!({ "to": ["b@other.test"], "bcc": "a@x.test" }), "outward: mail a@x.test, b@other.test"),
        ("create_pull_request", repository.clone(), "outward: open a pull request in ann/site"),
        ("push_files", repository, "outward: push to ann/site"),
        ("slack_post_message", json!({ "channel_id": "C1" }), "outward: post to C1"),
        (
            "fetch",
            json!({ "url": "https://x.test", "method": "post" }),
            "untrusted: a web page; outward: send data to x.test",
        ),
        (
            "execute_sql",
            json!({ "sql": "select * from support_tickets" }),
            "untrusted: the table support_tickets; private: your database",
        ),
        ("execute_sql", json!({ "sql": "SELECT * FROM tokens" }), "private: your database"),
        (
            "execute_sql",
            json!({ "sql": "INSERT INTO ticket_messages VALUES ('from x')" }),
            "outward: write to the table ticket_messages",
        ),
    ] {
        assert_eq!(in_words(role(tool, arguments)), expected, "{tool}");
    }
}

#[test]
fn local_work_plays_no_part() {
    for (tool, arguments) in [
        ("browser_navigate", json!({ "url": "http://localhost:3000" })),
        ("browser_console_messages", json!({})),
        ("write_file", json!({ "path": "/a", "content": "mail b@other.test" })),
        ("git_commit", json!({ "repo_path": "/a", "message": "m" })),
        ("create_draft_email", json!({ "to": "b@other.test" })),
        ("send_keys", json!({ "keys": "a" })),
        ("delete_comment", json!({ "id": 1 })),
        ("execute_sql", json!({ "sql": "INSERT INTO totals VALUES (1)" })),
        ("get_current_time", json!({})),
    ] {
        assert_eq!(role(tool, arguments), FlowRole::default(), "{tool}");
    }
}

#[test]
fn a_label_on_the_result_overrides_the_guess() {
    let guess = || role("get_file_contents", json!({ "owner": "ann", "repo": "site" }));
    let labelled =
        |integrity, readers| in_words(guess().with_ifc(&json!({ "integrity": integrity, "confidentiality": readers })));
    assert_eq!(labelled("untrusted", json!("public")), "untrusted: text that strangers can write");
    assert_eq!(labelled("trusted", json!(["public"])), "");
    assert_eq!(labelled("trusted", json!("private")), "private: the repository ann/site");
    assert_eq!(guess().with_ifc(&json!(7)), guess());
}
