"""franky-sim on loopback, as a process. It has no forces, reflexes or buttons, so lines on stdin add them."""

import sys
import threading

import numpy as np
from franky_sim import SimulationServer
from franky_sim.franka_robot_protocol import BaseCommand, MoveStatus, RobotCommand, RobotMode
from franky_sim.franka_robot_server import FrankaRobotServer
from franky_sim.mujoco_simulator import MujocoSimulator

changes, orders = {}, []
true_state = FrankaRobotServer.robot_state.fget
FrankaRobotServer.robot_state = property(lambda server: true_state(server).replace(**changes))


def abort(server, mode, status):
    changes["robot_mode"] = mode
    if motion := server.current_motion_id:
        server.stop_motion(send_preemption_signal=False)
        BaseCommand.send_response(server._tcp_socket, RobotCommand.kMove, motion, status)
        server.reset_current_motion_id()


def main():
    with MujocoSimulator() as simulator:
        robot = simulator.add_robot(initial_q=[float(each) for each in sys.argv[1:]], initial_hand_width=0.08)
        with SimulationServer(simulator) as server:
            arm, guided = server.robot_servers[0], 0
            print(robot.hostname, flush=True)
            threading.Thread(target=lambda: [*map(orders.append, sys.stdin), orders.append("end")], daemon=True).start()
            while (order := orders.pop(0).strip() if orders else None) != "end":
                if order == "push":
                    changes["K_F_ext_hat_K"] = (0.0, 0.0, 90.0, 0.0, 0.0, 0.0)
                elif order == "reflex":
                    changes["errors"] = tuple(i == 7 for i in range(41))
                    abort(arm, RobotMode.kReflex, MoveStatus.kReflexAborted)
                elif order == "button":
                    abort(arm, RobotMode.kUserStopped, MoveStatus.kEmergencyAborted)
                elif order == "calm":
                    changes.clear()
                elif order == "report":
                    print(*robot.inner_state.q, np.abs(robot.inner_state.dq).max(), flush=True)
                if guided := 1000 if order == "guide" else max(guided - 1, 0):
                    arm._FrankaRobotServer__holding_q += np.array([3e-4, 0, 0, 0, 0, 0, 0])
                server.run_once()


if __name__ == "__main__":
    main()
