// Our best general policy: Bayesian optimisation on ranks, with a kernel that reads structure.
defaults(#{ evals: 150 });
let kappa = param("kappa", 3.0);   // how much doubt counts beside promise

evaluate(sample(3));
while history().len() < 300 {
    evaluate(fit_gp(history()).suggest(unseen(), #{ acquisition: "ucb", kappa: kappa }));
}
loop { evaluate(mutate(history().best(20).random(), #{ unseen: true })); }
