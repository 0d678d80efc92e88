"""Times stock Stable-Baselines3 on a trainer's request. Its CnnPolicy is the Nature CNN."""

import json
import sys
import time

import ale_py
import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import VecFrameStack


def main() -> None:
    """Train as the request on standard input says, and print the steps and the time."""
    request = json.load(sys.stdin)
    settings = request["settings"]
    gymnasium.register_envs(ale_py)
    env = make_atari_env("PongNoFrameskip-v4", settings["envs"], request["seed"])
    model = PPO(
        "CnnPolicy",
        VecFrameStack(env, 4),
        n_steps=settings["rollout"],
        n_epochs=settings["epochs"],
        batch_size=settings["minibatch"],
        learning_rate=settings["learning_rate"],
        gamma=settings["gamma"],
        gae_lambda=settings["lambda"],
        clip_range=settings["clip"],
        ent_coef=settings["entropy_weight"],
        vf_coef=settings["value_weight"],
        max_grad_norm=settings["max_grad_norm"],
        device=settings["device"],
        seed=request["seed"],
    )
    # Its first reset loads the ROMs, which the trainer's `time` leaves out too.
    model.learn(0)
    started = time.perf_counter()
    model.learn(settings["max_steps"], reset_num_timesteps=False)
    print(json.dumps({"steps": model.num_timesteps, "time": time.perf_counter() - started}))


if __name__ == "__main__":
    main()
