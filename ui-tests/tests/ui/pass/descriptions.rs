//! Where a description comes from.

use sezzlee::{Router, routing::get};

use super::Tools;

/// Makes a test that these attributes give this description.
macro_rules! describes {
    ($test:ident, $(#[$($attribute:tt)*])* => $description:literal) => {
        #[tokio::test]
        async fn $test() {
            $(#[$($attribute)*])*
            async fn described() {}

            let tools = Tools::of(Router::new().route("/", get(described))).await;
            assert_eq!(tools.get("described")["description"], $description);
        }
    };
}

describes!(a_doc_comment_keeps_its_paragraphs_and_indentation,
    /// First "line" {0}.
    ///
    /// - item
    ///   - inner
    #[sezzlee::tool]
    #[doc(hidden)]
    => "First \"line\" {0}.\n\n- item\n  - inner"
);

describes!(a_block_comment_loses_its_stars,
    /**
     * First.
     *
     * Second.
     */
    #[sezzlee::tool]
    => "First.\n\nSecond."
);

describes!(a_doc_may_come_from_a_file,
    #[doc = include_str!("description.md")]
    #[sezzlee::tool]
    => "Text from a file."
);

describes!(a_comment_and_a_file_are_joined,
    /// First.
    /// Second.
    #[doc = include_str!("description.md")]
    #[sezzlee::tool]
    => "First.\nSecond.\nText from a file."
);

describes!(the_key_overrides_the_doc_comment,
    /// For programmers.
    #[sezzlee::tool(description = "For agents.")]
    => "For agents."
);
