"""The CTSA-II vacuum pin hand: pin mechanics, design search and grasp cycle."""
