//! The equations, against values worked by hand and as properties.

use holobiont_core::Rng;
use holobiont_core::pheromone::{
    Bus, Exponents, Fault, Fixed, MAX_TAU, Matrix, Scales, activation, downward, probabilities, reward,
    update, upward,
};

#[track_caller]
fn assert_close(got: &[f64], expected: &[f64]) {
    let close = got.len() == expected.len() && got.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12);
    assert!(close, "{got:?} is not {expected:?}");
}

fn chances(tau: &[f64], eta: &[f64], exponents: Exponents) -> Result<Vec<f64>, Fault> {
    let mut chances = vec![0.0; tau.len()];
    probabilities(tau, eta, exponents, &mut chances).map(|()| chances)
}

fn winner(tau: &[f64], eta: &[f64]) -> usize {
    Bus::<Fixed<4>>::default().compete(tau, eta, Exponents::default(), &mut Rng::new(0)).unwrap().column
}

#[test]
fn equations_give_the_values_worked_by_hand() {
    assert_close(&[update(0.3, 0.1, 0.12), update(0.1, 0.1, 0.0), update(0.4, 1.0, 0.2)], &[0.39, 0.09, 0.2]);
    // 0.3·1² and 0.1·0.5² are 12 : 1.
    assert_close(
        &chances(&[0.3, 0.1], &[1.0, 0.5], Exponents::default()).unwrap(),
        &[12.0 / 13.0, 1.0 / 13.0],
    );
    // 2³·√4 and 1³·√16 are 4 : 1.
    assert_close(
        &chances(&[2.0, 1.0], &[4.0, 16.0], Exponents::new(3.0, 0.5).unwrap()).unwrap(),
        &[0.8, 0.2],
    );
    assert_close(&[upward([0.1, 0.2, 0.6]), upward([])], &[0.3, 0.0]);
    assert_close(&[downward(0.5, 0.3, 1.2), downward(0.5, 0.0, 0.0)], &[0.625, 0.5]);
    assert_close(&[reward(0.8, true, 0.3).unwrap(), reward(0.8, false, 0.3).unwrap()], &[0.12, 0.24]);
}

#[test]
fn activation_is_linear_between_its_thresholds() {
    let levels = [0.0, 0.3, 0.4, 0.5, 0.7, 9.0, f64::NAN].map(|level| activation(level, 0.3, 0.7));
    assert_close(&levels, &[0.0, 0.0, 0.25, 0.5, 1.0, 1.0, 0.0]);
    assert_close(&[activation(0.49, 0.5, 0.5), activation(0.5, 0.5, 0.5)], &[0.0, 1.0]);
}

#[test]
fn a_row_of_zeros_is_uniform_over_those_that_take_part() {
    assert_close(
        &chances(&[0.0, 0.0, 5.0], &[1.0, 0.5, 0.0], Exponents::default()).unwrap(),
        &[0.5, 0.5, 0.0],
    );
}

#[test]
fn chances_add_up_to_one_and_ignore_a_common_factor() {
    let mut rng = Rng::new(1);
    for _ in 0..500 {
        let tau: Vec<_> = (0..=rng.below(8)).map(|_| 0.01 + rng.unit()).collect();
        let eta: Vec<_> = tau.iter().map(|_| 0.01 + rng.unit()).collect();
        let exponents = Exponents::new(rng.unit() * 16.0, rng.unit() * 16.0).unwrap();
        let plain = chances(&tau, &eta, exponents).unwrap();
        assert_close(&[plain.iter().sum()], &[1.0]);
        let faint: Vec<_> = tau.iter().map(|tau| tau * 1e-60).collect();
        assert_close(&chances(&faint, &eta, exponents).unwrap(), &plain);
    }
}

#[test]
fn trails_stay_within_bounds() {
    let (mut rng, mut tau) = (Rng::new(2), 0.3);
    for _ in 0..10_000 {
        tau = update(tau, 0.1, 0.3 * rng.unit());
        assert!((0.0..=3.0).contains(&tau));
    }
    assert_eq!((0..10_000).fold(tau, |tau, _| update(tau, 0.1, 0.0)), 0.0);
    assert_eq!((update(MAX_TAU, 0.0, 1.0), update(f64::NAN, 0.1, 0.0)), (MAX_TAU, 0.0));
}

#[test]
fn bad_numbers_are_refused_and_change_nothing() {
    let mut matrix = Matrix::<Fixed<2>>::new(2, 0.1).unwrap();
    matrix.push_row(&[0.3, 0.1]).unwrap();
    for bad in [f64::NAN, f64::INFINITY, -0.1] {
        assert!(matrix.reinforce(0, 0, bad).is_err() && matrix.set_row(0, &[0.1, bad]).is_err());
        assert!(
            matrix.set_rho(bad).is_err()
                && Exponents::new(bad, 1.0).is_err()
                && reward(bad, false, 0.3).is_err()
        );
        assert!(chances(&[bad], &[1.0], Exponents::default()).is_err());
        assert!(chances(&[1.0, 1.0], &[1.0, bad], Exponents::default()).is_err());
    }
    assert_eq!(
        (matrix.reinforce(1, 0, 0.1), matrix.reinforce(0, 2, 0.1)),
        (Err(Fault::Shape), Err(Fault::Shape))
    );
    assert_eq!(
        (matrix.push_row(&[0.1, 0.1]), matrix.push_column(&[0.1])),
        (Err(Fault::Full), Err(Fault::Full))
    );
    assert_eq!((matrix.rows(), matrix.row(0)), (1, Ok(&[0.3, 0.1][..])));
}

#[test]
fn columns_come_and_go_without_moving_other_trails() {
    let mut matrix = Matrix::<Vec<f64>>::new(2, 0.1).unwrap();
    matrix.push_row(&[1.0, 2.0]).unwrap();
    matrix.push_row(&[3.0, 4.0]).unwrap();
    matrix.push_column(&[5.0, 6.0]).unwrap();
    matrix.remove_column(0).unwrap();
    assert_eq!((matrix.row(0).unwrap(), matrix.row(1).unwrap()), (&[2.0, 5.0][..], &[4.0, 6.0][..]));
}

#[test]
fn ties_are_drawn_evenly_and_signals_decay() {
    let (mut bus, mut rng, mut wins) = (Bus::<Fixed<3>>::new(0.5).unwrap(), Rng::new(3), [0; 3]);
    for _ in 0..1000 {
        let winner = bus.compete(&[0.4, 0.2, 0.4], &[1.0; 3], Exponents::default(), &mut rng).unwrap();
        assert!(winner.tie());
        wins[winner.column] += 1;
    }
    assert!(wins[1] == 0 && (450..550).contains(&wins[0]), "{wins:?}");
    assert_close(bus.concentrations(), &[0.8, 0.4, 0.8]);
    bus.compete(&[0.4, 0.2, 0.4], &[0.0, 1.0, 0.0], Exponents::default(), &mut rng).unwrap();
    assert_close(bus.concentrations(), &[0.4, 1.2, 0.4]);
}

fn scales() -> Scales<Fixed<4>> {
    let mut scales = Scales::new(2, 2, 2);
    scales.meta.push_row(&[0.3, 0.1]).unwrap();
    scales.app.push_row(&[0.12, 0.1]).unwrap();
    scales.agent.push_row(&[0.1, 0.1]).unwrap();
    scales.agent.push_row(&[0.1, 0.1]).unwrap();
    scales
}

#[test]
fn equation_3_carries_the_agents_deposits_to_the_next_choice_of_species() {
    let mut scales = scales();
    assert_eq!(winner(scales.meta.row(0).unwrap(), &[1.0, 1.0]), 0);
    assert!(scales.reinforce((0, 1), (0, 1), &[((0, 0), 0.3), ((2, 1), 0.1)]).is_err());
    assert_eq!(scales, self::scales());

    scales.reinforce((0, 1), (0, 1), &[((0, 0), 0.3), ((1, 1), 0.1)]).unwrap();
    assert_close(scales.agent.row(0).unwrap(), &[0.35, 0.05]);
    assert_close(scales.app.row(0).unwrap(), &[0.084, 0.27]);
    assert_close(scales.meta.row(0).unwrap(), &[0.27, 0.29]);
    assert_eq!(winner(scales.meta.row(0).unwrap(), &[1.0, 1.0]), 1);
}

#[test]
fn equation_4_changes_a_choice_among_swarms_of_different_species() {
    let scales = scales();
    let (species, swarms) = (scales.meta.row(0).unwrap(), scales.app.row(0).unwrap());
    assert_eq!(winner(swarms, &[1.0, 1.0]), 0);
    let eta = [1, 0].map(|parent| downward(1.0, species[parent], species.iter().sum()));
    assert_close(&eta, &[1.25, 1.75]);
    assert_eq!(winner(swarms, &eta), 1);
}
