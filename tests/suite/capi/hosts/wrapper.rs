//! Drives the modules made from `bars.l1` and `joined.l1`.

mod bars {
    include!(concat!(env!("FOLDER"), "/bars.rs"));
}
mod joined {
    include!(concat!(env!("FOLDER"), "/joined.rs"));
}

use bars::{Main, MainOutputs, Side, Text, Time, Trade};

fn main() {
    let symbol = Text::new("AB").unwrap();
    let trade = |price: Option<f64>| Trade { at: Time(5), symbol, side: Side::Sell, price: price.into(), size: 7, tags: [0; 2] };
    let (mut core, mut outputs, trades) = (Main::new(), MainOutputs::default(), [Some(2.5), None, None].map(trade));
    core.run(&mut &trades[..2], &mut outputs).unwrap();
    assert_eq!(Vec::from_iter(outputs.bar.iter().map(|bar| (bar.last.get(), bar.volume))), [(Some(2.5), -7), (None, -14)]);
    assert_eq!((core.books().unwrap().volumes[0], outputs.bar[1].symbol.to_string()), (-14, "AB".into()));

    let mut resumed = Main::load(&core.save().unwrap()).unwrap();
    resumed.params_mut().limit = 25;
    let mut rest = &trades[..];
    let fault = resumed.run(&mut rest, &mut outputs).unwrap_err();
    assert!(fault.to_string().contains("bars.l1:18:5: fault[assert]: over the \"limit\", at step 3\n  note: in within_limit"));
    assert!(rest.len() == 2 && outputs.bar.len() == 3 && resumed.books().is_none() && resumed.save().is_err());
    core.finish(&mut outputs).unwrap();
    assert_eq!(outputs.bar[3].side, Side::None);

    let (mut core, mut outputs) = (joined::Main::new(), joined::MainOutputs::default());
    let (mut quotes, mut trades) = (&[joined::Quote { at: 1, bid: 1.5 }][..], &[0, 25].map(|at| joined::Trade { at })[..]);
    core.feed(&mut quotes, &mut trades, &mut outputs).unwrap();
    assert_eq!((quotes.len(), trades.len()), (0, 1));
    core.run(&mut quotes, &mut trades, &mut outputs).unwrap();
    assert_eq!(Vec::from_iter(outputs.fill.iter().map(|fill| (fill.bid.get(), fill.ticks))), [(None, 0), (Some(1.5), 2)]);
}
