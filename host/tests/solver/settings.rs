//! Options by name.

use ilufab::ErrorKind::Input;
use ilufab::{
    BackendKind, Config, Method, Options, Ordering, Precision, Precond, Settings, Sweeps,
};
use ilufab_support::*;

#[test]
fn each_key_sets_its_option_and_is_one_of_the_commands() {
    let line = "backend=gpu config=small device=2 factorise=host factors=f32 max-iter=7 \
                method=gmres ordering=color precond=dilu pressure-index=1 relaxation=0.9 restart=5 \
                sweeps=levels threads=3 timeout=1.5 tol=1e-3 xclbin=a.xclbin";
    let pairs = line
        .split_whitespace()
        .map(|pair| pair.split_once('=').unwrap());
    assert!(pairs.clone().map(|(key, _)| key).eq(Settings::keys()));
    let mut settings = Settings::default();
    for (key, value) in pairs {
        settings.set(key, value).unwrap();
    }

    let mut expected = Settings::from(with(Options::new(BackendKind::Gpu), |it| {
        (it.config, it.device, it.factors, it.max_iter) =
            (Config::SMALL, Some(2), Precision::F32, 7);
        (it.method, it.ordering, it.precond) = (Method::Gmres, Ordering::Color, Precond::Dilu);
        (it.relaxation, it.restart, it.sweeps, it.threads, it.tol) =
            (0.9, 5, Sweeps::Levels, 3, 1e-3);
        (it.factorise, it.pressure_index) = (Some(ilufab::Factorise::Host), Some(1));
    }));
    expected.timeout = Some(std::time::Duration::from_millis(1500));
    expected.xclbin = Some("a.xclbin".into());
    assert_eq!(settings, expected);
    assert_eq!(settings.set("max_iter", "9").unwrap().options.max_iter, 9);

    let help = ilufab(".".as_ref(), "solve --help")
        .output()
        .unwrap()
        .stdout;
    let help = String::from_utf8(help).unwrap();
    Settings::keys().for_each(|key| assert_says(&help, &[&format!("--{key} <")]));
}

#[test]
fn a_bad_key_or_value_lists_the_good_ones_and_changes_nothing() {
    let mut settings = Settings::default();
    for (key, value, words) in [
        (
            "rtol",
            "1",
            "no option `rtol`; the options are backend, config, ",
        ),
        ("method", "cg", "method: `cg` is not one of bicgstab, gmres"),
        ("config", "big", "`big` is not one of u280, "),
        ("restart", "0", "1 or more"),
        ("restart", "-3", "not a whole number"),
        ("tol", "1,5", "not a number"),
        ("timeout", "-1", "no time in seconds"),
    ] {
        assert_refused(settings.set(key, value), Input, words);
    }
    assert_eq!(settings, Settings::default());
}

#[test]
fn the_command_takes_a_method_and_a_second_matrix() {
    let folder = Folder::new();
    let banner = "%%MatrixMarket matrix coordinate real general";
    folder.write(
        "A",
        format!("{banner}\n2 2 4\n1 1 4\n1 2 1\n2 1 2\n2 2 3\n"),
    );
    folder.write("P", format!("{banner}\n2 2 2\n1 1 1\n2 2 5\n"));
    folder.write("Q", format!("{banner}\n1 1 1\n1 1 1\n"));
    let solve = "solve A --backend cpu --method gmres --verify";
    assert_eq!(folder.ok(solve)["iterations"], 1.0);
    let report = folder.ok(&format!(
        "{solve} --precond-matrix P --restart 7 --report r.html"
    ));
    assert!(report["iterations"] == 2.0 && report["reference"]["iterations"] == 2.0);
    assert!(
        report["method"] == "gmres" && report["restart"] == 7 && report["precond_matrix"] == "P"
    );
    for (more, words) in [
        ("--precond-matrix Q", "Q: the matrix has 1 rows where 2"),
        ("--precond-matrix P -o P", "named twice"),
        ("--restart 0", "1 or more"),
    ] {
        assert_says(folder.refusal(&format!("{solve} {more}")), &[words]);
    }
}
