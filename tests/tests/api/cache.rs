//! The cache of compiled programs.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use cruller_tests::opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use cruller_tests::{Running, Session};

use crate::compiler_process::{compilers, recording, unload_compiler};
use crate::{check_that_it_works, evaluate, unspecialised};

fn entries() -> Vec<PathBuf> {
    fs::read_dir("cache/cruller").unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_hit_starts_no_compiler_and_other_options_miss() {
    recording().run(|cl| {
        assert_eq!(evaluate(cl, "", "N", "-DN=1"), 1);
        unload_compiler(cl);
        assert_eq!(evaluate(cl, "", "N", "-DN=1"), 1);
        assert_eq!(compilers().len(), 1);
        assert_eq!(evaluate(cl, "", "N", "-DN=2"), 2);
        assert_eq!(compilers().len(), 2);
    });
}

#[test]
fn a_header_that_is_changed_hidden_or_deleted_is_noticed() {
    unspecialised().run(|cl| {
        let (include, options) = ("#include <n.h>", r#"-I first -I "second folder""#);
        ["first", "second folder"].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        for (path, value) in [("second folder/n.h", 1), ("second folder/n.h", 2), ("first/n.h", 3)] {
            fs::write(path, format!("#define N {value}")).unwrap();
            assert_eq!(evaluate(cl, include, "N", options), value);
        }
        assert!(cl.build(include, options).is_ok());
        ["first", "second folder"].into_iter().for_each(|folder| fs::remove_dir_all(folder).unwrap());
        assert_eq!(cl.build(include, options).unwrap_err().0, CL_BUILD_PROGRAM_FAILURE);
        // Opening this would never return.
        fs::create_dir("first").unwrap();
        assert!(Command::new("mkfifo").arg("first/n.h").status().unwrap().success());
        assert_eq!(cl.build(include, options).unwrap_err().0, CL_BUILD_PROGRAM_FAILURE);
    });
}

#[test]
fn damaged_swapped_and_half_written_entries_are_replaced() {
    unspecialised().run(|cl| {
        let damages: [fn(&mut Vec<Vec<u8>>); 3] = [
            |files| files.iter_mut().for_each(|bytes| bytes.truncate(bytes.len() / 2)),
            |files| files.iter_mut().for_each(|bytes| bytes[100] ^= 1),
            |files| files.rotate_left(1),
        ];
        for damage in damages {
            assert_eq!([evaluate(cl, "", "1", ""), evaluate(cl, "", "2", "")], [1, 2]);
            let mut files: Vec<_> = entries().iter().map(|path| fs::read(path).unwrap()).collect();
            damage(&mut files);
            entries().iter().zip(files).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        }
        assert_eq!([evaluate(cl, "", "1", ""), evaluate(cl, "", "2", "")], [1, 2]);
    });
}

#[test]
fn builds_work_in_silence_where_nothing_can_be_written() {
    let no_room = unspecialised().run(|cl| {
        // SAFETY: the limit is a valid structure. Like a full disk, it lets files be made but not filled.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 8, rlim_max: 8 }) }, 0);
        check_that_it_works(cl);
        assert_eq!(entries(), [] as [PathBuf; 0]);
    });
    let no_home = unspecialised().with("XDG_CACHE_HOME", "").with("HOME", "/dev/null").run(check_that_it_works);
    assert_eq!([no_room, no_home].map(|printed| printed.unwrap().errors), ["", ""]);
}

#[test]
fn it_can_be_turned_off() {
    unspecialised().with("CRULLER_CACHE_MIB", "0").run(|cl| {
        check_that_it_works(cl);
        assert!(!fs::exists(env::var("XDG_CACHE_HOME").unwrap()).unwrap());
    });
}

#[test]
fn processes_with_different_processors_share_a_folder() {
    let body = |cl: &Session| {
        let lanes = cl.devices[0].preferred_work_group_size_multiple().unwrap() as i32;
        for offset in 0..4 {
            assert_eq!(
                evaluate(cl, "", &format!("get_max_sub_group_size() + {offset}"), "-cl-std=CL3.0"),
                lanes + offset
            );
        }
    };
    let first = unspecialised().start(body);
    let sharing = unspecialised().with("XDG_CACHE_HOME", first.as_ref().map(Running::cache_home).unwrap_or_default());
    let others = ["sse4", "avx2", "sse4", "avx2"].map(|simd| sharing.clone().with("CRULLER_SIMD", simd).start(body));
    others.into_iter().chain([first]).flatten().for_each(|running| _ = running.finish());
}
