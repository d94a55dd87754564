//! Each file of `files/` names its passes on a line `; passes: …`. It is interpreted before and after them, with
//! aliased buffers too unless it has a line `; disjoint`, and what they leave is compared with a snapshot.

use cruller_ir::Function;

use crate::launch::Setup;
use crate::{passes, verify};

#[test]
fn filetests() {
    insta::glob!("files/*.ir", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let names = text.lines().find_map(|line| line.strip_prefix("; passes: ")).expect("a line of passes");
        let is_disjoint = text.lines().any(|line| line == "; disjoint");
        let facts = if is_disjoint { passes::disjoint() } else { Default::default() };
        let run =
            |function: &Function| [false, !is_disjoint].map(|aliased| Setup { aliased, ..Setup::PLAIN }.run(function));

        let mut function: Function = text.parse().unwrap();
        // The input of `close_scopes` need not be valid, but the interpreter can run it.
        if !names.starts_with("close_scopes") {
            verify(&function);
        }
        let expected = run(&function);
        assert!(expected != run(&Function::new("empty", 64)), "the kernel does nothing");
        for name in names.split(' ') {
            passes::apply(name, &mut function, &facts);
            assert!(run(&function) == expected, "{name} changed the result:\n{function}");
        }
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!("after", function);
        });
    });
}
