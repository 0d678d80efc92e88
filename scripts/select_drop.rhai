// Any selection with any drop rule (Cuccinello 2021): --set select=greedy --set drop=oldest
import "std/select" as select;
import "std/drop" as drop;
import "std/ea" as ea;

let size = param("size", 100);      // individuals in the population
let replace = param("replace", 5);  // individuals replaced in each generation
let k = param("tournament", 20);    // individuals in a tournament
defaults(#{ evals: size + replace * param("generations", 120) });  // sets the budget
let metric = param("metric", "validation");  // what is maximised
if metric != "validation" { fitness(metric); }

let selections = #{
    random: |pop, n| select::random(pop, n),
    greedy: |pop, n| select::greedy(pop, n),
    tournament: |pop, n| select::tournament(pop, min(k, pop.len()), n),
};
let drops = #{
    greedy: |pop, n| drop::greedy(pop, n),
    tournament: |pop, n| drop::tournament(pop, min(k, pop.len()), n),
    random: |pop, n| drop::random(pop, n),
    oldest: |pop, n| drop::oldest(pop, n),
};
ea::evolve(
    selections[param("select", "tournament", selections.keys())],  // random, greedy or tournament
    drops[param("drop", "greedy", drops.keys())],                  // greedy, tournament, random or oldest
    #{
        size: size,
        replace: replace,
        mutation: param("mutation", 1.0),                 // the chance that a child is mutated
        crossover: param("crossover", 0.0),               // the chance that a child has two parents
        fidelity: #{ halfway: param("halfway", false) },  // train for half of the schedule
    },
);
