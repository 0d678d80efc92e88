// Trains the Nature CNN (Mnih et al. 2015) on Pong, or another net: --set net=TEXT
defaults(#{ on: "pong", evals: 1, train: #{ max_steps: 300000, max_flops: 1e18 } });
let nature = #{
    channels1: 32, kernel1: 8, stride1: 4, activation1: "relu",
    channels2: 64, kernel2: 4, stride2: 2, activation2: "relu",
    channels3: 64, kernel3: 3, stride3: 1, activation3: "relu",
    units: 512, frame: 84,
};
let net = param("net", "nature");  // `nature`, or the text of any cell
if net == "nature" {
    // One low rate for all of its layers makes the time to the threshold steadier.
    defaults(#{ train: #{ learning_rate: 5e-4, full_rate_inputs: 1e9 } });
    net = nature;
}
evaluate(cell(net));
