"""The tasks of the paper's Fig. 1 other than the pinch and the grasp. The paper gives no procedures: these are ours."""
